import path from 'node:path';
import { ToolError } from '../../../core/errors.js';
import { readConfig, type Config } from '../plumbing/config.js';
import { succeeded, type Git } from '../plumbing/git.js';

/** Where a repository keeps its parts, and how it is set up. The first three are real paths. */
interface Layout {
  top: string;
  gitFolder: string;
  /** What a linked worktree shares with the others. */
  commonFolder: string;
  /** As configured: it may start at the top, and lead through links. */
  hooksPath: string;
  hash: string;
  config: Config;
}

const QUESTIONS = [
  ...['--git-path', 'hooks', '--show-object-format'],
  ...['--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir'],
];

/** Read on every call: a filter that the config has gained since an earlier one would not be turned off. */
export async function readLayout(git: Git): Promise<Layout> {
  const [config, found] = await Promise.all([readConfig(git), git.attempt(['rev-parse', ...QUESTIONS])]);
  const [hooksPath, hash, ...places] = succeeded(found).stdout.toString().split('\n').slice(0, -1);
  if (places.length !== 3) {
    throw new ToolError('unsupported', 'One of the folders of this repository has a line break in its name.');
  }
  const [top, gitFolder, commonFolder] = places.map((place) => path.resolve(place));
  return { top: top!, gitFolder: gitFolder!, commonFolder: commonFolder!, hooksPath: hooksPath!, hash: hash!, config };
}

/** Not normalized: after a link, ".." leads somewhere else. */
export function startingAt(folder: string, typed: string): string {
  return path.isAbsolute(typed) ? typed : `${folder}/${typed}`;
}
