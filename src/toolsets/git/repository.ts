import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../../core/errors.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { attempt } from '../../io/workspace/attempt.js';
import { isInside } from '../../io/workspace/spelling.js';
import { ALWAYS, readConfig, withoutFilters, withoutHooks, type Config } from './config.js';
import type { Context } from './context.js';
import { Git, succeeded } from './git.js';
import { View } from './view.js';

export interface Repository {
  /** The top of the work tree. */
  root: string;
  gitFolder: string;
  hooksFolder: string;
  config: Config;
  /** The commit that is checked out, unless there is none yet. */
  head: string | undefined;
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

/** The repository that holds `scope`. Nothing is kept between calls, since its config can change at any time. */
export async function openRepository(scope: ResolvedPath, { host, signal }: Context): Promise<Repository> {
  const { workspace, settings } = host;
  await workspace.settled(scope);
  const root = rootOf(scope.real);
  if (root === undefined) {
    const hint = 'Give "path" a folder that is in one.';
    throw new ToolError('not_found', `${quote(scope.shown)} is not in a git repository.`, hint);
  }

  const plain = new Git(host, { cwd: root, signal, overrides: ALWAYS });
  const [config, { top, gitFolder, commonFolder, hooksFolder, hash, head }] = await Promise.all([
    readConfig(plain),
    locate(plain),
  ]);
  // The fence knows files by where they lie, so a history that is of files elsewhere must not pass for this folder's.
  const isOwn =
    gitFolder === path.join(root, '.git') ||
    workspace.contains(gitFolder) ||
    config.get('core.worktree') !== undefined ||
    isWorktreeOf(gitFolder, root);
  if (top !== root || !isOwn || !isInside(commonFolder, gitFolder)) {
    throw new ToolError('denied', `The .git of ${quote(scope.shown)} leads to the repository of another folder.`);
  }

  const git = plain.with({ overrides: { ...withoutHooks(config), ...withoutFilters(config) } });
  return {
    root,
    gitFolder,
    hooksFolder,
    config,
    head,
    emptyTree: createHash(hash).update('tree 0\0').digest('hex'),
    view: new View(root, (await workspace.folders())[0]!, workspace),
    scope,
    git,
    writingGit: settings.gitHooks ? plain : git,
  };
}

/** Not left to git, which would take any folder that looks like a bare repository for one. */
export function rootOf(real: string): string | undefined {
  if (existsSync(path.join(real, '.git'))) return real;
  return path.dirname(real) === real ? undefined : rootOf(path.dirname(real));
}

/** The merge, rebase or the like that was begun and not finished. */
export function underWay({ gitFolder }: Repository): string | undefined {
  return Object.entries(UNDER_WAY).find(([mark]) => existsSync(path.join(gitFolder, mark)))?.[1];
}

type Places = Record<'top' | 'gitFolder' | 'commonFolder' | 'hooksFolder', string>;

async function locate(git: Git): Promise<Places & { hash: string; head: string | undefined }> {
  const places = ['--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir', '--git-path', 'hooks'];
  const found = await git.attempt(['rev-parse', ...places, '--show-object-format', '--quiet', '--verify', 'HEAD']);
  // 1 says only that there is no commit yet.
  const lines = (found.code === 1 ? found : succeeded(found)).stdout.toString().split('\n');
  if (lines.length !== (found.code === 1 ? 6 : 7)) {
    throw new ToolError('unsupported', 'One of the folders of this repository has a line break in its name.');
  }
  const place = (line: number): string => path.resolve(lines[line]!);
  return {
    top: place(0),
    gitFolder: place(1),
    commonFolder: place(2),
    hooksFolder: place(3),
    hash: lines[4]!,
    head: lines[5] || undefined,
  };
}

function isWorktreeOf(gitFolder: string, root: string): boolean {
  const named = (): string => path.resolve(gitFolder, readFileSync(path.join(gitFolder, 'gitdir'), 'utf8').trimEnd());
  return attempt(() => realpathSync.native(path.dirname(named()))) === root;
}
