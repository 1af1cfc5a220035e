import { existsSync, statSync } from 'node:fs';
import nodePath from 'node:path';
import { ToolError } from '../../core/errors.js';
import { formatBytes, quote } from '../../core/text.js';
import type { GitShowArgs } from '../../generated/git.js';
import { KIND_BYTES } from '../../io/reading/kind.js';
import { readable, splitter, type Bytes } from './bytes.js';
import { addChanges, type DiffCommand } from './changes.js';
import type { Context } from './context.js';
import { succeeded } from './git.js';
import { Page } from './page.js';
import { openRepository, type Repository } from './repository.js';
import { atHead, commitsOf } from './revisions.js';

export default async function gitShow(args: GitShowArgs, context: Context): Promise<string> {
  const { path, revision, summary, offset } = args;
  const repository = await openRepository(path, context);
  const page = new Page(offset, context);
  // A colon inside braces is part of the revision, as in main@{10:30}.
  const [, named, file] = /^((?:[^:{]|\{[^}]*\})+):(.*)$/s.exec(revision) ?? [];
  const show = async (commit: string): Promise<void> =>
    file === undefined
      ? addCommit(commit, summary, repository, page)
      : addFile(commit, await nameOf(file, repository, context), repository, page);
  const lookUpAndShow = async (): Promise<void> => show((await commitsOf([named ?? revision], repository.git))[0]!);
  await (revision === 'HEAD' ? atHead(repository.git, show, lookUpAndShow) : lookUpAndShow());
  return page.text('The file is empty.');
}

/** Ends in a line with a NUL, which no message can hold. */
const HEADER = '--format=%H %P%nAuthor: %an <%ae>%nDate: %aI%n%n%w(0,2,2)%B%w(0,0,0)%n%x00';

async function addCommit(commit: string, summary: boolean, repository: Repository, page: Page): Promise<void> {
  let linesTaken = 0;
  let inHeader = true;
  const takeHeader = (line: Bytes): boolean => {
    if (!inHeader) return false;
    if (line === '\0') inHeader = false;
    else page.addAll(linesTaken++ === 0 ? describeIds(line.split(' ')) : [readable(line)]);
    return true;
  };
  const command: DiffCommand = ['diff-tree', '--always', '--root', '--diff-merges=first-parent', HEADER, commit];
  await addChanges(command, summary, repository, page, takeHeader);
}

function describeIds([id, ...parents]: string[]): string[] {
  const merge = `Merge: ${parents.map((parent) => parent.slice(0, 10)).join(' ')} (changes are against the first)`;
  return [`commit ${id}`, ...(parents.length > 1 ? [merge] : [])];
}

/** As in git, the path starts at the root, or with `./` at the call's folder. */
async function nameOf(file: string, { root, view, scope }: Repository, { host }: Context): Promise<string> {
  const folder =
    existsSync(scope.real) && statSync(scope.real).isDirectory() ? scope.real : nodePath.dirname(scope.real);
  const real = nodePath.join(/^\.\.?\//.test(file) ? folder : root, file);
  if (view.allows(real) && !/\p{Cc}/u.test(file)) return view.nameOf(real);
  // The fence says best why a file is hidden.
  if (host.workspace.contains(real)) await host.workspace.resolve(real, 'read');
  const hint = 'After the colon, a path starts at the root of the repository. Begin it with ./ to start at "path".';
  throw new ToolError('denied', `${quote(file)} is not a path that may be read.`, hint);
}

async function addFile(commit: string, name: string, { git }: Repository, page: Page): Promise<void> {
  const split = splitter('\n', (line) => page.add(readable(line)));
  let size: string | undefined;
  let isText = false;
  // Git gives a line with the object's kind and size, in one write, then the contents and a line break.
  const onOutput = (chunk: Buffer): 'stop' | void => {
    const contents = size === undefined ? chunk.subarray(chunk.indexOf('\n') + 1) : chunk;
    size ??= /^[0-9a-f]+ blob (\d+)\n/.exec(chunk.toString('latin1', 0, 100))?.[1];
    if (!size) throw new ToolError('not_found', `Commit ${commit.slice(0, 10)} has no file ${quote(name)}.`);
    if (size === '0') return 'stop';
    if (!isText && contents.subarray(0, KIND_BYTES).includes(0)) {
      page.add(`A binary file of ${formatBytes(Number(size))}.`);
      return 'stop';
    }
    isText ||= contents.length > 0;
    return split(contents);
  };
  succeeded(await git.attempt(['cat-file', '--batch'], { stdin: `${commit}:${name}\n`, onOutput }));
}
