import { existsSync, lstatSync, statSync } from 'node:fs';
import path from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pacer } from '../../../core/concurrency.js';
import { attempt } from '../../../core/errors.js';
import { SNIFF_BYTES } from '../../../formats/registry.js';
import { firstBytes } from '../../../workspace/locations.js';
import type { FolderEntry } from '../listing/folder.js';
import { globTest, type KeyTest } from '../listing/globs.js';
import type { Scope } from '../listing/scope.js';
import { TopK } from '../listing/top-k.js';
import { walk } from '../listing/walk.js';
import { runRipgrep, takeBatch, type Unsearched } from './ripgrep.js';
import { kindToSearch, type FileSearch } from './search-target.js';

/** Looking for a `.gitignore` that blocks ripgrep takes a walk, so it is done only for a search that runs this long. */
const STALL_CHECK_DELAY_MS = 2000;

export interface MatchingFiles {
  /** The first wanted files, in order, each with its number of matching lines. */
  first: { key: string; lines: number }[];
  /** Over the whole scope. */
  total: { files: number; lines: number };
}

/** The output has `./`, a key, a NUL and a count for each file that matches. */
type Counts = Unsearched & { output: string };

/** Counts matches on all cores. Only what the scope includes is kept, whatever else ripgrep looked at. */
export async function findMatchingFiles(
  search: FileSearch,
  limit: number,
  wanted: (key: string) => boolean,
): Promise<MatchingFiles> {
  const { scope, signal, only, glob } = search;
  const fitsGlob = glob ? globTest(glob) : () => true;
  const isInScope = (key: string): boolean => key === only || (fitsGlob(key) && scope.includes(key));
  const pacer = new Pacer(signal);
  const inFolder = (signal: AbortSignal, readsRules: boolean): Promise<Counts> =>
    countMatches({ ...search, signal }, ['--debug', ...pruningFlags(search, readsRules)], ['']);
  const runs: Counts[] = [];
  if (only === undefined)
    runs.push(await (scope.rules ? retryIfIgnoreFileBlocks(scope, signal, inFolder) : inFolder(signal, false)));
  const asText = only === undefined ? await textFilesAmong(runs[0]!.withNul, isInScope, scope, pacer) : [only];
  while (asText.length > 0) runs.push(await countMatches(search, ['--text'], takeBatch(asText)));
  const output = runs.map((run) => run.output).join('');

  const first = new TopK<MatchingFiles['first'][number]>(limit);
  const total = { files: 0, lines: 0 };
  for (const [, key = '', lines] of output.matchAll(/\.\/([^\0]+)\0(\d+)/g)) {
    if (pacer.isDue) await pacer.pause();
    if (!isInScope(key)) continue;
    // A name that is not valid UTF-8 can be neither shown nor opened again.
    if (key.includes('\uFFFD') && !existsSync(scope.realPath(key))) {
      scope.unreadable.add(key);
      continue;
    }
    total.files++;
    total.lines += Number(lines);
    if (wanted(key)) first.add({ key, lines: Number(lines) });
  }
  for (const key of runs.flatMap((run) => run.unreadable)) {
    if (pacer.isDue) await pacer.pause();
    const stats = attempt(() => lstatSync(scope.realPath(key)));
    if (stats?.isDirectory()) {
      if (scope.includes(`${key}/`)) scope.unreadable.add(`${key}/`);
    } else if (isInScope(key)) scope.unreadable.add(key);
  }
  return { first: first.items(), total };
}

/** Whether any file matches the glob, to tell a mistyped glob from a pattern with no matches. */
export async function hasFileForGlob({ scope, glob, signal }: FileSearch): Promise<boolean> {
  if (!glob) return true;
  const fits = globTest(glob);
  const wanted = ({ kind, key }: FolderEntry): boolean => kind === 'file' && fits(key);
  return (await walk(scope, new Pacer(signal), { wanted, limit: 1 })).length > 0;
}

/** The keys that are text files despite a NUL. The others are added to `scope.binary`. */
async function textFilesAmong(keys: string[], isInScope: KeyTest, scope: Scope, pacer: Pacer): Promise<string[]> {
  const texts = [];
  for (const key of keys) {
    if (pacer.isDue) await pacer.pause();
    if (!isInScope(key) || !scope.confirmFile(key)) continue;
    const start = firstBytes(scope.realPath(key), SNIFF_BYTES);
    if (start && kindToSearch(start, key) === 'text') texts.push(key);
    else scope.binary.add(key);
  }
  return texts;
}

async function countMatches(
  { host, scope, query, signal }: FileSearch,
  flags: string[],
  keys: string[],
): Promise<Counts> {
  const decoder = new StringDecoder();
  let output = '';
  const unsearched = await runRipgrep(host, query, {
    flags: ['--count', ...flags],
    keys,
    cwd: scope.root,
    signal,
    onOutput: (chunk) => void (output += decoder.write(chunk)),
  });
  return { output, ...unsearched };
}

/** These flags only save ripgrep work: none may exclude what the scope includes. */
function pruningFlags({ scope, glob = '', excludePatterns = [] }: FileSearch, readsRules: boolean): string[] {
  const flags = ['--hidden', '--glob=!.git', '--no-ignore-messages'];
  if (!readsRules) flags.push('--no-ignore');
  else flags.push('--no-ignore-dot', '--no-ignore-exclude', '--no-ignore-global');
  // Outside a repository, ripgrep would obey every .gitignore up to the root of the disk.
  if (readsRules && !scope.rules?.inRepository) flags.push('--no-require-git', '--no-ignore-parent');

  for (const pattern of excludePatterns) {
    const name = /^([\w.*-]+)$|^\*\*\/([\w.*-]+)\/\*\*$/.exec(pattern);
    if (name?.[0].match(/\w/)) flags.push(`--iglob=!${name[1] ?? `${name[2]}/`}`);
  }
  // As a file type, since a file that fits a --glob is searched even if it is ignored.
  const ending = /\.(\w+|\{\w+(,\w+)+\})$/.exec(glob)?.[0];
  const anyCase = ending?.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
  return anyCase ? [...flags, `--type-add=wanted:*${anyCase}`, '--type=wanted'] : flags;
}

/**
 * ripgrep opens every `.gitignore`, and waits for ever on one that is a FIFO or a device. If `search` takes long and
 * there is such a file, it is stopped and run again without the rules, which the scope applies in any case.
 */
async function retryIfIgnoreFileBlocks<T>(
  scope: Scope,
  signal: AbortSignal,
  search: (signal: AbortSignal, readsRules: boolean) => Promise<T>,
): Promise<T> {
  const [stalled, over] = [new AbortController(), new AbortController()];
  void sleep(STALL_CHECK_DELAY_MS, undefined, { signal: over.signal })
    .then(async () => (await hasBlockingIgnoreFile(scope, new Pacer(over.signal))) && stalled.abort())
    .catch(() => {});
  try {
    return await search(AbortSignal.any([signal, stalled.signal]), true);
  } catch (error) {
    if (!stalled.signal.aborted) throw error;
    return await search(signal, false);
  } finally {
    over.abort();
  }
}

async function hasBlockingIgnoreFile(scope: Scope, pacer: Pacer): Promise<boolean> {
  let found = blocksAtOrAbove(scope.root);
  const stopsAt = (key: string): boolean => (found = blocksAt(scope.realPath(key)));
  if (!found) await walk(scope, pacer, { limit: 1, wanted: () => false, stopsAt });
  return found;
}

function blocksAtOrAbove(folder: string): boolean {
  return blocksAt(folder) || (path.dirname(folder) !== folder && blocksAtOrAbove(path.dirname(folder)));
}

function blocksAt(folder: string): boolean {
  const stats = attempt(() => statSync(path.join(folder, '.gitignore'), { throwIfNoEntry: false }));
  return stats !== undefined && !stats.isFile() && !stats.isDirectory();
}
