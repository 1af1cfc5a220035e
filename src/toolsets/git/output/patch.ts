import path from 'node:path';
import type { CallContext } from '../../../core/operation.js';
import { count, pageOfLines } from '../../../core/text.js';
import { isInside } from '../../../workspace/paths.js';
import { parseRawLine } from '../history/log.js';
import { toDisplayText, unquote, type ByteString } from '../plumbing/bytes.js';
import { SUBMODULE_COMMITS_ONLY, type DiffCommand } from '../plumbing/git.js';
import type { FileView } from '../repository/file-view.js';
import type { Repository } from '../repository/repository.js';
import type { LinePager } from './line-pager.js';

const VERBS: Record<string, string> = { A: 'added', D: 'deleted', R: 'renamed', C: 'copied', T: 'type changed' };
const PATCH_OPTIONS = ['--raw', '--patch', '--find-renames', '--no-ext-diff', '--no-textconv', '--submodule=short'];

/** Such as `modified: a.txt` or `renamed: a.txt -> b.txt`, for one of git's status letters. */
export function describeChange(status: string, names: ByteString[], view: FileView): string {
  return `${VERBS[status] ?? 'modified'}: ${names.map((name) => view.displayPath(name)).join(' -> ')}`;
}

/** The result of a call that changed files: `heading`, then a line for each file. Hidden files are only counted. */
export function reportChanges(
  heading: string[],
  changes: { status: string; name: ByteString }[],
  view: FileView,
  { maxBytes }: CallContext,
): string {
  const lines = changes
    .filter(({ name }) => view.isVisible(name))
    .map(({ status, name }) => describeChange(status, [name], view));
  const hidden = changes.length - lines.length;
  const all = [
    ...heading,
    ...(hidden > 0 ? [`[Included, and not shown: ${count(hidden, 'hidden file')}.]`] : []),
    ...lines,
  ];
  return pageOfLines(all, maxBytes, (shown) => `And ${count(all.length - shown, 'more file')}.`);
}

interface Change {
  status: string;
  names: ByteString[];
}

/**
 * Adds a diff command's patch for the call's scope to `pager`, or with `summary` one line per file. Git prints the
 * `--raw` file list first. A file's patch is shown only if its header matches a listed change whose paths are all
 * visible. `interceptLine` sees each line first, and returns true to consume it. Returns the names in the patch, as far
 * as it was read.
 */
export async function addPatch(
  [command, ...operands]: DiffCommand,
  summary: boolean,
  repository: Repository,
  pager: LinePager,
  interceptLine?: (line: ByteString) => boolean,
): Promise<Set<ByteString>> {
  const { git, view, scope } = repository;
  const compared = await withRenames([command, ...operands], repository);
  const isInScope = (name: ByteString): boolean => compared === scope.real || isInside(scope.real, view.realOf(name));
  const patched = new Set<ByteString>();
  const changes = new Map<ByteString, Change>();
  let filePatch: FilePatch | undefined;
  const begin = (header: ByteString): void => {
    const change = changes.get(header);
    filePatch?.end();
    filePatch = undefined;
    if (change && !change.names.some(isInScope)) return;
    for (const name of change?.names ?? []) patched.add(name);
    if (change?.names.every((name) => view.isVisible(name))) filePatch = new FilePatch(change, summary, view, pager);
    else view.withhold(header);
  };

  const options = [...PATCH_OPTIONS, SUBMODULE_COMMITS_ONLY, `--unified=${summary ? 0 : 3}`];
  await git.forEachRecord([command, ...options, ...operands, ...view.pathspecs(compared)], '\n', (line) => {
    if (interceptLine?.(line)) return pager.isFull ? 'stop' : undefined;
    if (line.startsWith(':')) recordRawLine(line, changes);
    else if (line.startsWith('diff ') || line.startsWith('* Unmerged path ')) begin(line);
    else filePatch?.add(line);
    if (pager.isFull) return 'stop';
  });
  filePatch?.end();
  pager.addAll(view.withheldNote);
  return patched;
}

/**
 * The call's scope, widened to hold the other name of each file that was renamed into or out of it. Git pairs only the
 * names within a pathspec, and would show such a file as added or deleted.
 */
async function withRenames(
  [command, ...operands]: DiffCommand,
  { git, view, scope, root }: Repository,
): Promise<string> {
  const namesIn = async (real: string, options: string[]): Promise<string[][]> => {
    const found: string[][] = [];
    const args = [command, '--raw', '-r', SUBMODULE_COMMITS_ONLY, ...options, ...operands, ...view.pathspecs(real)];
    await git.forEachRecord(args, '\n', (line) => {
      if (line.startsWith(':')) found.push(parseRawLine(line).names.map((name) => view.realOf(name)));
    });
    return found;
  };
  let widened = scope.real;
  if (widened === root || (await namesIn(widened, ['--diff-filter=AD'])).length === 0) return widened;
  for (const pair of await namesIn(root, ['--find-renames', '--diff-filter=R'])) {
    if (!pair.some((real) => isInside(scope.real, real)) || !pair.every((real) => view.allows(real))) continue;
    while (!pair.every((real) => isInside(widened, real))) widened = path.dirname(widened);
  }
  return widened;
}

/** Parses a `--raw` line, and stores the change under the header that its patch will have. */
function recordRawLine(line: ByteString, changes: Map<ByteString, Change>): void {
  const [fields, ...quoted] = line.split('\t');
  const status = fields!.split(' ')[4]![0]!;
  const names = quoted.map(unquote);
  const side = (prefix: string, name: ByteString): ByteString => name.replace(/^"?/, `$&${prefix}`);
  const header =
    status === 'U'
      ? `* Unmerged path ${names[0]}`
      : `diff --git ${side('a/', quoted[0]!)} ${side('b/', quoted.at(-1)!)}`;
  // Names that contain " b/" can give two changes the same header. Then all of their names must be visible.
  changes.set(header, { status, names: [...(changes.get(header)?.names ?? []), ...names] });
}

/** One file's part of a patch. */
class FilePatch {
  readonly #title: string;
  readonly #summary: boolean;
  readonly #pager: LinePager;
  #inHunks = false;
  #binary = false;
  #added = 0;
  #removed = 0;

  constructor({ status, names }: Change, summary: boolean, view: FileView, pager: LinePager) {
    this.#title = status === 'U' ? `conflict: ${view.displayPath(names[0]!)}` : describeChange(status, names, view);
    this.#summary = summary;
    this.#pager = pager;
    this.#show(`=== ${this.#title}`);
  }

  add(line: ByteString): void {
    this.#inHunks ||= line.startsWith('@@');
    if (this.#inHunks) {
      if (line.startsWith('+')) this.#added++;
      if (line.startsWith('-')) this.#removed++;
      if (!this.#summary) this.#pager.add(toDisplayText(line));
    } else if (line.startsWith('Binary files ')) {
      this.#binary = true;
      this.#show('Binary file.');
    } else if (/^(old|new) mode |^new file mode (?!100644)/.test(line)) {
      this.#show(line);
    }
  }

  end(): void {
    if (!this.#summary) return;
    this.#pager.add(`${this.#title} (${this.#binary ? 'binary' : `+${this.#added} -${this.#removed}`})`);
  }

  #show(line: string): void {
    if (!this.#summary) this.#pager.add(line);
  }
}
