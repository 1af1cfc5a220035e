import { existsSync, statSync } from 'node:fs';
import nodePath from 'node:path';
import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { formatBytes, quote } from '../../core/text.js';
import { SNIFF_BYTES } from '../../formats/registry.js';
import type { GitShowArgs } from '../../generated/git.js';
import { isInside } from '../../workspace/paths.js';
import { Workspace } from '../../workspace/workspace.js';
import { LinePager } from './output/line-pager.js';
import { addPatch } from './output/patch.js';
import { recordSplitter, toDisplayText, toText, type ByteString } from './plumbing/bytes.js';
import { checkExit, type DiffCommand } from './plumbing/git.js';
import { atHead, commitsOf, splitAtColon } from './plumbing/revisions.js';
import { openRepository } from './repository/open.js';
import type { Repository } from './repository/repository.js';

export default async function gitShow(args: GitShowArgs, context: CallContext): Promise<string> {
  const { path, revision, summary, offset } = args;
  const repository = await openRepository(path, context);
  const pager = new LinePager(offset, context);
  const [named, file] = splitAtColon(revision);
  const show = async (commit: string): Promise<void> =>
    file === undefined
      ? addCommit(commit, summary, repository, pager)
      : addFile(commit, await resolveFile(file, repository, context), repository, pager);
  const lookUpAndShow = async (): Promise<void> => show((await commitsOf([named ?? revision], repository.git))[0]!);
  await (revision === 'HEAD' ? atHead(repository.git, show, lookUpAndShow) : lookUpAndShow());
  return pager.text('The file is empty.');
}

/** The header ends with a line that holds a NUL, which no commit message can contain. */
const HEADER = '--format=%H %P%nAuthor: %an <%ae>%nDate: %aI%n%n%w(0,2,2)%B%w(0,0,0)%n%x00';

async function addCommit(commit: string, summary: boolean, repository: Repository, pager: LinePager): Promise<void> {
  let headerLines = 0;
  let inHeader = true;
  const interceptHeader = (line: ByteString): boolean => {
    if (!inHeader) return false;
    if (line === '\0') inHeader = false;
    else pager.addAll(headerLines++ === 0 ? describeIds(line.split(' ')) : [toDisplayText(line)]);
    return true;
  };
  const command: DiffCommand = ['diff-tree', '--always', '--root', '--diff-merges=first-parent', HEADER, commit];
  await addPatch(command, summary, repository, pager, interceptHeader);
}

function describeIds([id, ...parents]: string[]): string[] {
  const merge = `Merge: ${parents.map((parent) => parent.slice(0, 10)).join(' ')} (changes are against the first)`;
  return [`commit ${id}`, ...(parents.length > 1 ? [merge] : [])];
}

/** As in git, the path starts at the root, or with `./` at the call's folder. */
async function resolveFile(file: string, { root, view, scope }: Repository, { host }: CallContext): Promise<string> {
  const folder =
    existsSync(scope.real) && statSync(scope.real).isDirectory() ? scope.real : nodePath.dirname(scope.real);
  // Unlike join, resolve drops a trailing slash, so that the name that is checked is the one that is looked up.
  const real = nodePath.resolve(/^\.\.?\//.test(file) ? folder : root, `./${file}`);
  if (isInside(root, real) && view.allows(real) && !/\p{Cc}/u.test(file)) return real;
  // For a hidden file, `resolve` throws an error that gives the exact reason.
  if (host.service(Workspace).contains(real)) await host.service(Workspace).resolve(real, 'read');
  const hint = 'After the colon, a path starts at the root of the repository. Begin it with ./ to start at "path".';
  throw new ToolError('denied', `${quote(file)} is not a path that may be read.`, hint);
}

/**
 * Git is never given `COMMIT:FILE`. It tries the whole text as a revision first, so a name that ends in `-g` and some
 * digits, like the output of `git describe`, would select any object by its id.
 */
async function findBlob(
  commit: string,
  real: string,
  { git, view }: Repository,
): Promise<{ id: string; size: number }> {
  const name = view.nameOf(real);
  let blob: { id: string; size: number } | undefined;
  await git.forEachRecord(['ls-tree', '-z', '--long', commit, ...view.pathspecs(real)], '\0', (entry) => {
    const [, id, size, found] = /^\d+ blob (\w+) +(\S+)\t(.*)$/s.exec(entry) ?? [];
    if (id && toText(found!) === name) blob = { id, size: Number(size) };
  });
  if (blob) return blob;
  throw new ToolError('not_found', `Commit ${commit.slice(0, 10)} has no file ${quote(name)}.`);
}

async function addFile(commit: string, real: string, repository: Repository, pager: LinePager): Promise<void> {
  const { id, size } = await findBlob(commit, real, repository);
  if (size === 0) return;
  const split = recordSplitter('\n', (line) => pager.add(toDisplayText(line)));
  let isText = false;
  const onOutput = (chunk: Buffer): 'stop' | void => {
    if (!isText && chunk.subarray(0, SNIFF_BYTES).includes(0)) {
      pager.add(`A binary file of ${formatBytes(size)}.`);
      return 'stop';
    }
    isText = true;
    return split(chunk);
  };
  const { stopped } = checkExit(await repository.git.attempt(['cat-file', 'blob', id], { onOutput }));
  // What follows the last line break is a line too, even if it is empty.
  if (!stopped) split(Buffer.from('\n'));
}
