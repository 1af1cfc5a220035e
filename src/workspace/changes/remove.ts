import { ToolError } from '../../core/errors.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { describe } from '../tree.js';
import type { Change } from './change.js';
import { checkNotFixed, checkRemoval, replace } from './replace.js';

/** Returns what was deleted, in a few words. */
export async function remove(change: Change, target: ResolvedPath, recursive = false): Promise<string> {
  // Before a whole allowed folder is walked for nothing.
  checkNotFixed(change, target);
  const old = await change.require(target);
  await checkRemoval(change, target, old);
  if (old.stats.isDirectory() && !recursive) {
    throw new ToolError(
      'invalid_arguments',
      `${quote(target.shown)} is a folder (${describe(old)}).`,
      'To delete it with all that it holds, add "recursive": true.',
    );
  }
  if (!change.dryRun) await replace(change, target, old);
  return describe(old);
}
