import { existsSync, statSync } from 'node:fs';
import nodePath from 'node:path';
import { ToolError } from '../../core/errors.js';
import { formatBytes, quote } from '../../core/text.js';
import type { GitShowArgs } from '../../generated/git.js';
import { KIND_BYTES } from '../../io/reading/kind.js';
import { readable, splitter, type Bytes } from './bytes.js';
import { addChanges } from './changes.js';
import type { Context } from './context.js';
import { succeeded } from './git.js';
import { Page } from './page.js';
import { openRepository, type Repository } from './repository.js';
import { commitOf } from './revisions.js';

export default async function gitShow(args: GitShowArgs, context: Context): Promise<string> {
  const { path, revision, summary, offset } = args;
  const repository = await openRepository(path, context);
  const page = new Page(offset, context);
  // A colon inside braces is part of the revision, as in main@{10:30}.
  const [, named, file] = /^((?:[^:{]|\{[^}]*\})+):(.*)$/s.exec(revision) ?? [];
  const commit = await commitOf(named ?? revision, repository);
  if (file === undefined) await addCommit(commit, summary, repository, page);
  else await addFile(commit, await nameOf(file, repository, context), repository, page);
  return page.text('The file is empty.');
}

async function addCommit(commit: string, summary: boolean, repository: Repository, page: Page): Promise<void> {
  const { git, emptyTree } = repository;
  const lines: Bytes[] = [];
  const format = '--format=%P%nAuthor: %an <%ae>%nDate: %aI%n%n%w(0,2,2)%B';
  await git.each(['rev-list', '--max-count=1', format, commit, '--'], '\n', (line) => void lines.push(line));
  const [parent, ...merged] = lines.splice(1, 1)[0]!.split(' ');
  if (merged.length > 0) {
    const parents = [parent!, ...merged].map((id) => id.slice(0, 10)).join(' ');
    lines.splice(1, 0, `Merge: ${parents} (changes are against the first)`);
  }
  page.addAll(lines.map(readable));
  await addChanges(['diff-tree', parent || emptyTree, commit], summary, repository, page);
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
  const answer = await git.text(['cat-file', '--batch-check'], `${commit}:${name}\n`);
  const [, blob, size] = /^([0-9a-f]+) blob (\d+)$/.exec(answer) ?? [];
  if (!blob) throw new ToolError('not_found', `Commit ${commit.slice(0, 10)} has no file ${quote(name)}.`);

  const split = splitter('\n', (line) => page.add(readable(line)));
  let isText = false;
  const onOutput = (chunk: Buffer): 'stop' | void => {
    if (!isText && chunk.subarray(0, KIND_BYTES).includes(0)) {
      page.add(`A binary file of ${formatBytes(Number(size))}.`);
      return 'stop';
    }
    isText = true;
    return split(chunk);
  };
  succeeded(await git.attempt(['cat-file', 'blob', blob], { onOutput }));
  if (isText) split(Buffer.from('\n'));
}
