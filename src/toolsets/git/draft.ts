import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import type { ResolvedPath } from '../../core/paths.js';
import { Workspace } from '../../workspace/workspace.js';
import type { Bytes } from './bytes.js';
import { withoutHooks } from './config.js';
import type { IndexFile } from './index-file.js';
import { refuseFilters } from './programs.js';
import { underWay, type Repository } from './repository.js';
import { changesIn } from './selection.js';
import { differences, onIndex, stage, type Staged } from './staging.js';
import type { Status } from './status.js';

export interface Draft {
  parent: string | undefined;
  branch: string | undefined;
  files: Staged[];
  /** What else the user has staged. */
  others: Staged[];
}

/** Leaves the index as it is to be after the commit in the copy `next`: the user's, with the named files staged. */
export async function draftCommit(
  named: ResolvedPath[],
  dryRun: boolean,
  index: IndexFile,
  repository: Repository,
  { host }: CallContext,
): Promise<Draft> {
  const { git, writingGit, view, config, emptyTree } = repository;
  const operation = underWay(repository);
  if (operation) {
    const message = `A ${operation} is in progress, and a commit of some paths alone would spoil it.`;
    throw new ToolError('conflict', message, 'The user must finish or abort it with git first.');
  }
  const nextIndex = await index.copy('next');
  const finding = changesIn(named, repository, host.service(Workspace));
  const [{ entries: changes, head: parent, branch }] = await Promise.all([
    finding,
    host.settings.gitHooks || refuseFilters(finding.then(namesToStore), repository),
  ]);
  await stage(onIndex(writingGit, nextIndex).with({ overrides: withoutHooks(config) }), changes, dryRun);
  const staged = await differences(onIndex(git, nextIndex), ['diff-index', '--cached', parent ?? emptyTree, '--']);
  const names = new Set(changes.map(({ name }) => name));
  const files = staged.filter(({ name }) => names.has(name));
  const others = staged.filter(({ name }) => !names.has(name));
  if (files.length > 0) return { parent, branch, files, others };
  throw new ToolError('conflict', 'Nothing to commit: the named paths have no changes.', view.withheldNote[0]);
}

function namesToStore({ entries }: Status): Bytes[] {
  return entries.filter(({ staged, unstaged }) => staged !== 'D' && unstaged !== 'D').map(({ name }) => name);
}
