import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { missing } from '../../../workspace/file-error.js';
import { isInside } from '../../../workspace/paths.js';
import { Workspace } from '../../../workspace/workspace.js';
import { recoverCommits } from '../commit/transaction.js';
import { ALWAYS, withoutFilters, withoutHooks, type Config } from '../plumbing/config.js';
import { Git } from '../plumbing/git.js';
import { View } from './file-view.js';
import { readLayout, startingAt } from './open.js';

export interface Repository {
  /** The top of the work tree. */
  root: string;
  gitFolder: string;
  commonFolder: string;
  hooksFolder: string;
  config: Config;
  emptyTree: string;
  view: View;
  /** The file or folder that the call is about. */
  scope: ResolvedPath;
  /** Runs no hook or filter. */
  git: Git;
  /** Runs hooks and filters if the user turned them on. */
  writingGit: Git;
}

const UNDER_WAY = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

/** The repository that holds `scope`. */
export async function openRepository(scope: ResolvedPath, context: CallContext): Promise<Repository> {
  const { host, signal } = context;
  const { settings } = host;
  const workspace = host.service(Workspace);
  await workspace.settled(scope);
  const root = rootOf(scope.real);
  if (root === undefined) {
    const hint = 'Give "path" a folder that is in one.';
    throw new ToolError('not_found', `${quote(scope.shown)} is not in a git repository.`, hint);
  }

  const plain = new Git(host, { cwd: root, signal, overrides: ALWAYS });
  const { top, gitFolder, commonFolder, hooksPath, hash, config } = await readLayout(plain);
  // The fence knows files by where they lie, so a history that is of files elsewhere must not pass for this folder's.
  const isOwn =
    gitFolder === path.join(root, '.git') ||
    workspace.contains(gitFolder) ||
    config.get('core.worktree') !== undefined ||
    isWorktreeOf(gitFolder, root);
  if (top !== root || !isOwn || !isInside(commonFolder, gitFolder)) {
    throw new ToolError('denied', `The .git of ${quote(scope.shown)} leads to the repository of another folder.`);
  }

  const git = plain.with({
    // Git is held to the folders that were checked, wherever a link in between leads by now.
    env: { GIT_DIR: gitFolder, GIT_WORK_TREE: root, GIT_COMMON_DIR: commonFolder },
    overrides: { ...withoutHooks(config), ...withoutFilters(config) },
  });
  const repository = {
    root,
    gitFolder,
    commonFolder,
    hooksFolder: startingAt(root, hooksPath),
    config,
    emptyTree: createHash(hash).update('tree 0\0').digest('hex'),
    view: new View(root, (await workspace.folders())[0]!, workspace),
    scope,
    git,
    writingGit: settings.gitHooks ? plain : git,
  };
  if (!settings.readOnly) await recoverCommits(repository, context);
  return repository;
}

/** Not left to git, which would take any folder that looks like a bare repository for one. */
export function rootOf(real: string): string | undefined {
  if (existsSync(path.join(real, '.git'))) return real;
  return path.dirname(real) === real ? undefined : rootOf(path.dirname(real));
}

/** For when git found nothing: it takes a mistyped path for one without changes. */
export function refuseMissing(file: ResolvedPath, workspace: Workspace): void {
  if (!attempt(() => lstatSync(file.real))) throw missing(file, workspace);
}

/** The merge, rebase or the like that was begun and not finished. */
export function underWay({ gitFolder }: Repository): string | undefined {
  return Object.entries(UNDER_WAY).find(([mark]) => existsSync(path.join(gitFolder, mark)))?.[1];
}

function isWorktreeOf(gitFolder: string, root: string): boolean {
  const named = (): string => path.resolve(gitFolder, readFileSync(path.join(gitFolder, 'gitdir'), 'utf8').trimEnd());
  return attempt(() => realpathSync.native(path.dirname(named()))) === root;
}
