import { isBuiltin } from 'node:module';
import path from 'node:path';
import type { Environment } from '../../core/host.js';
import { findStrings, isObject, type JsonObject } from '../../core/json.js';
import { limits } from '../../core/limits.js';
import type { Variables } from '../../core/variables.js';
import { findProgram } from '../../system/process/programs.js';
import { realPath } from '../../workspace/paths.js';
import { localPath, programPath } from '../local-path.js';
import { parseTemplate } from '../placeholders.js';
import { statOf, type FileDependencies } from './dependencies.js';

const SCRIPT = /\.[cm]?[jt]sx?$/i;
const IMPORT = /\b(?:from|import|require)\s*(?:\(\s*)?["'`]([^"'`\n]+)["'`]/g;
const EXTENSIONS = ['.js', '.mjs', '.cjs', '.ts', '.tsx', '.mts', '.cts', '.mtsx', '.ctsx', '.json'];

/** The code that a tool file references. Write access to any of it allows running arbitrary code. */
interface ReferencedCode {
  /** Includes paths that do not exist, as creating one could change what an import resolves to. */
  paths: Set<string>;
  /** The text of those that are JavaScript or TypeScript. */
  sources: Map<string, string>;
}

/** Where each program was found on `PATH`. Files that load together share it. */
export type ProgramCache = Map<string, string | undefined>;

interface LookupContext {
  folder: string;
  variables: Variables;
  env: Environment;
  dependencies: FileDependencies;
  programs: ProgramCache;
}

/**
 * `keys` is the file's `x-tool`, `x-prompt` or `x-resource`, not yet validated. A broken file's code is protected too,
 * because the file may be fixed later.
 */
export function referencedCode(
  keys: JsonObject,
  { folder, variables, env, dependencies, programs }: LookupContext,
): ReferencedCode {
  const code: ReferencedCode = { paths: new Set(), sources: new Map() };
  if (keys.module === undefined && keys.command === undefined) return code;
  const fixedTexts = (value: unknown): string[] => (value ? textsWithoutArguments(value, variables) : []);

  function add(file: string): void {
    if (code.paths.has(file)) return;
    code.paths.add(file);
    const source = SCRIPT.test(file) ? readSource(file, dependencies) : undefined;
    if (source === undefined) return;
    code.sources.set(file, source);
    for (const [, specifier = ''] of source.matchAll(IMPORT)) {
      if (!isBuiltin(specifier)) addImport(specifier, path.dirname(realPath(file) ?? file));
    }
  }

  function addImport(specifier: string, from: string): void {
    if (!specifier.startsWith('.') && !path.isAbsolute(specifier)) {
      return ancestorFolders(from).forEach((above) => code.paths.add(path.join(above, 'node_modules')));
    }
    const candidates = candidatesFor(path.resolve(from, specifier));
    const present = candidates.filter((file) => statOf(file)?.isFile());
    for (const file of present.length > 0 ? present : candidates) {
      dependencies.add(file);
      add(file);
    }
    candidates.forEach((file) => code.paths.add(file));
  }

  for (const module of fixedTexts(keys.module)) add(localPath(folder, module));

  const [program, ...words] = fixedTexts(keys.command);
  if (program === undefined) return code;
  const [ownPath] = fixedTexts(isObject(keys.env) && keys.env.PATH);
  const file = programPath(folder, program);
  if (!programs.has(file)) programs.set(file, findProgram(file, env));
  const found = (ownPath ? findProgram(file, { PATH: ownPath }) : programs.get(file)) ?? file;
  if (path.isAbsolute(found)) add(found);
  const cwd = localPath(folder, fixedTexts(keys.cwd)[0] ?? '.');
  for (const word of words.flatMap(pathsWithin)) {
    const named = localPath(cwd, word);
    const stats = statOf(named);
    if (stats ? stats.isFile() : /\.\w+$/.test(word)) add(named);
  }
  return code;
}

/** The texts within `value` that name no argument, with their variables expanded. */
function textsWithoutArguments(value: unknown, variables: Variables): string[] {
  const texts: string[] = [];
  for (const [text] of findStrings(value, [])) {
    const template = parseTemplate(text, { value: (name, fallback) => variables.value(name, fallback ?? '') });
    if (template.length > 0 && template.every((part) => typeof part === 'string')) texts.push(template.join(''));
  }
  return texts;
}

/** The word itself, the value of `--require=./x.js`, and the words of a line for `sh -c`. */
function pathsWithin(word: string): string[] {
  return [...new Set([word, ...word.split(/[\s=;&|"']+/)])].filter((part) => /^[^-]/.test(part));
}

/** Every file that an import could resolve to, by Node's rules or TypeScript's. */
function candidatesFor(target: string): string[] {
  if (SCRIPT.test(target)) return [target, target.replace(/j(sx?)$/, 't$1')];
  if (target.endsWith('.json')) return [target];
  const files = EXTENSIONS.flatMap((extension) => [target + extension, path.join(target, `index${extension}`)]);
  return statOf(target)?.isDirectory() ? files : [target, ...files];
}

function ancestorFolders(folder: string): string[] {
  return path.dirname(folder) === folder ? [folder] : [folder, ...ancestorFolders(path.dirname(folder))];
}

function readSource(file: string, dependencies: FileDependencies): string | undefined {
  try {
    return dependencies.read(file, limits.wholeFileBytes).toString();
  } catch {
    // The binding reports a handler that has no source.
    return undefined;
  }
}
