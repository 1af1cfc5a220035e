import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import type { Repository } from './repository.js';

/** `to` alone, `from..to`, or `from...to` when `symmetric`. All are commit ids. */
export interface Range {
  from?: string;
  to: string;
  symmetric: boolean;
}

/**
 * The commit that `revision` names. It reaches git as input, never as an argument, and only the id goes on.
 * A blob or a tree is refused: with no path to go by, the fence could not tell what is in it.
 */
export async function commitOf(revision: string, { git, head }: Repository): Promise<string> {
  if (revision === 'HEAD' && head) return head;
  const answer = /\p{Cc}/u.test(revision)
    ? ''
    : await git.text(['cat-file', '--batch-check'], `${revision}^{commit}\n`);
  const id = /^([0-9a-f]+) commit \d+$/.exec(answer)?.[1];
  if (id) return id;
  const hint = head ? 'Give a branch, a tag or a commit id, as in main, v1.2 or HEAD~2.' : 'There are no commits yet.';
  throw new ToolError('not_found', `${quote(revision)} does not name a commit.`, hint);
}

export async function rangeOf(revision: string, repository: Repository): Promise<Range> {
  const dots = /\.{2,3}/.exec(revision);
  if (!dots) return { to: await commitOf(revision, repository), symmetric: false };
  const from = await commitOf(revision.slice(0, dots.index) || 'HEAD', repository);
  const to = await commitOf(revision.slice(dots.index + dots[0].length) || 'HEAD', repository);
  return { from, to, symmetric: dots[0] === '...' };
}
