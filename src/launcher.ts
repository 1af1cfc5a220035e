#!/usr/bin/env node
// Becomes dist/index.js. It loads the bundle's files with V8's code cache, which Node 20 does not do by itself.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';

type Module = { exports: unknown };
type Definition = (module: Module, exports: unknown, require: typeof load, folder: string, file: string) => void;

const cacheFolder = path.join(__dirname, 'cache', `${process.versions.v8}-${process.arch}`);
const modules = new Map<string, Module>();
const uncached = new Map<string, { source: Buffer; script: Script }>();

function load(name: string): unknown {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Node's own modules, and packages left unbundled
  if (!name.startsWith('./')) return require(name);
  let module = modules.get(name);
  if (!module) {
    modules.set(name, (module = { exports: {} }));
    compile(name)(module, module.exports, load, __dirname, __filename);
  }
  return module.exports;
}

/**
 * V8 checks only the length of the source against its cache, and would run an older release's code. So a cache file
 * begins with the source that it was made from.
 */
function compile(name: string): Definition {
  const filename = path.join(__dirname, name);
  const cacheFile = path.join(cacheFolder, `${name}.cache`);
  const source = attempt(() => readFileSync(filename));
  // Without the system's error code, which a tool would take for news of the user's file.
  if (!source) throw new Error(`Pegboard cannot read its own file ${name}. If it was updated, restart it.`);
  const cache = attempt(() => readFileSync(cacheFile));
  const cachedData = cache?.subarray(0, source.length).equals(source) ? cache.subarray(source.length) : undefined;
  const code = `(function (module, exports, require, __dirname, __filename) {${source.toString()}\n})`;
  const script = new Script(code, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(cacheFile, { source, script });
  return script.runInThisContext() as Definition;
}

/** At exit, so that the cache holds the functions that were used. The build's first run fills it. */
function saveCache(): void {
  for (const [cacheFile, { source, script }] of uncached) {
    mkdirSync(cacheFolder, { recursive: true });
    writeFileSync(`${cacheFile}.${process.pid}`, Buffer.concat([source, script.createCachedData()]), { flush: true });
    renameSync(`${cacheFile}.${process.pid}`, cacheFile);
  }
}

/** The cache only saves time, so one that is missing or cannot be written is no failure. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

process.on('exit', () => attempt(saveCache));
load('./main.js');
