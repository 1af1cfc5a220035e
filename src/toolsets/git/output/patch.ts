import { readable, unquote, type Bytes } from '../plumbing/bytes.js';
import type { View } from '../repository/file-view.js';
import type { Repository } from '../repository/repository.js';
import type { Page } from './line-pager.js';

const VERBS: Record<string, string> = { A: 'added', D: 'deleted', R: 'renamed', C: 'copied', T: 'type changed' };

/** With anything more, git would look inside each submodule, under that one's own config. */
export const SUBMODULE_COMMITS_ONLY = '--ignore-submodules=dirty';
const PATCH = ['--raw', '--patch', '--find-renames', '--no-ext-diff', '--no-textconv', '--submodule=short'];

/** Such as `modified: a.txt` or `renamed: a.txt -> b.txt`, for one of git's status letters. */
export function describeChange(status: string, names: Bytes[], view: View): string {
  return `${VERBS[status] ?? 'modified'}: ${names.map((name) => view.shown(name)).join(' -> ')}`;
}

/** One of git's plumbing diff commands, with what it compares. */
export type DiffCommand = [string, ...string[]];

interface Change {
  status: string;
  names: Bytes[];
}

/**
 * Adds to `page` what a plumbing diff command finds in the call's scope: its patch, or with `summary` a line a file.
 * Git lists the files before the patch. A part of the patch passes only if its header is that of files that may be seen.
 * `takeFirst` is offered each line, and says whether it took it.
 */
export async function addChanges(
  [command, ...operands]: DiffCommand,
  summary: boolean,
  { git, view, scope }: Repository,
  page: Page,
  takeFirst?: (line: Bytes) => boolean,
): Promise<void> {
  const changes = new Map<Bytes, Change>();
  let part: Part | undefined;
  const begin = (header: Bytes): void => {
    const change = changes.get(header);
    part?.end();
    part = undefined;
    if (change?.names.every((name) => view.shows(name))) part = new Part(change, summary, view, page);
    else view.withhold(header);
  };

  const options = [...PATCH, SUBMODULE_COMMITS_ONLY, `--unified=${summary ? 0 : 3}`];
  await git.each([command, ...options, ...operands, ...view.pathspecs(scope.real)], '\n', (line) => {
    if (takeFirst?.(line)) return page.isFull ? 'stop' : undefined;
    if (line.startsWith(':')) list(line, changes);
    else if (line.startsWith('diff ') || line.startsWith('* Unmerged path ')) begin(line);
    else part?.add(line);
    if (page.isFull) return 'stop';
  });
  part?.end();
  page.addAll(view.withheldNote);
}

function list(line: Bytes, changes: Map<Bytes, Change>): void {
  const [fields, ...quoted] = line.split('\t');
  const status = fields!.split(' ')[4]![0]!;
  const names = quoted.map(unquote);
  const side = (prefix: string, name: Bytes): Bytes => name.replace(/^"?/, `$&${prefix}`);
  const header =
    status === 'U'
      ? `* Unmerged path ${names[0]}`
      : `diff --git ${side('a/', quoted[0]!)} ${side('b/', quoted.at(-1)!)}`;
  // Names with " b/" in them can give two changes one header. Then all of their names must pass.
  changes.set(header, { status, names: [...(changes.get(header)?.names ?? []), ...names] });
}

/** One file's part of a patch. */
class Part {
  readonly #title: string;
  readonly #summary: boolean;
  readonly #page: Page;
  #inHunks = false;
  #binary = false;
  #added = 0;
  #removed = 0;

  constructor({ status, names }: Change, summary: boolean, view: View, page: Page) {
    this.#title = status === 'U' ? `conflict: ${view.shown(names[0]!)}` : describeChange(status, names, view);
    this.#summary = summary;
    this.#page = page;
    this.#show(`=== ${this.#title}`);
  }

  add(line: Bytes): void {
    this.#inHunks ||= line.startsWith('@@');
    if (this.#inHunks) {
      if (line.startsWith('+')) this.#added++;
      if (line.startsWith('-')) this.#removed++;
      if (!this.#summary) this.#page.add(readable(line));
    } else if (line.startsWith('Binary files ')) {
      this.#binary = true;
      this.#show('Binary file.');
    } else if (/^(old|new) mode |^new file mode (?!100644)/.test(line)) {
      this.#show(line);
    }
  }

  end(): void {
    if (!this.#summary) return;
    this.#page.add(`${this.#title} (${this.#binary ? 'binary' : `+${this.#added} -${this.#removed}`})`);
  }

  #show(line: string): void {
    if (!this.#summary) this.#page.add(line);
  }
}
