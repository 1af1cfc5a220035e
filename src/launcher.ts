#!/usr/bin/env node
// Becomes dist/index.js. It loads the bundle's files with V8's code cache, which Node 20 does not do by itself.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';

type Module = { exports: unknown };
type Definition = (module: Module, require: (name: string) => unknown, folder: string, file: string) => void;

const cacheFolder = path.join(__dirname, 'cache', `${process.versions.v8}-${process.arch}`);
const modules = new Map<string, Module>();
const uncached = new Map<string, Script>();
let joined: Record<string, Definition> = {};

function load(name: string): unknown {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Node's own modules, and packages left unbundled
  if (!name.startsWith('./')) return require(name);
  let module = modules.get(name);
  if (!module) {
    modules.set(name, (module = { exports: {} }));
    (joined[name] ?? compile(name))(module, load, __dirname, __filename);
  }
  return module.exports;
}

function compile(name: string): Definition {
  const filename = path.join(__dirname, name);
  const cacheFile = path.join(cacheFolder, `${name}.bin`);
  const cachedData = attempt(() => readFileSync(cacheFile));
  const source = `(function (module, require, __dirname, __filename) {${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData) uncached.set(cacheFile, script);
  return script.runInThisContext() as Definition;
}

/** At exit, so that the cache holds the functions that were used. The build's first run fills it. */
function saveCache(): void {
  for (const [cacheFile, script] of uncached) {
    mkdirSync(cacheFolder, { recursive: true });
    writeFileSync(`${cacheFile}.${process.pid}`, script.createCachedData(), { flush: true });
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
joined = load('./startup.js') as typeof joined;
load('./main.js');
