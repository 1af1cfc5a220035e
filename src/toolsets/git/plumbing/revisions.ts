import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { checkExit, type Git } from './git.js';

/** `to` alone, `from..to`, or `from...to` when `symmetric`. All are commit ids. */
interface RevisionRange {
  from?: string;
  to: string;
  symmetric: boolean;
}

/** Git splits a name at its first colon, unless that is inside braces, as in `main@{10:30}`. */
const REVISION = /^(?:[^:{\p{Cc}]|\{[^}\p{Cc}]*\})+/u;

/** The two parts of `COMMIT:FILE`, or none if the text has another form. */
export function splitAtColon(text: string): [revision: string, file: string] | [] {
  const revision = REVISION.exec(text)?.[0];
  return revision && text[revision.length] === ':' ? [revision, text.slice(revision.length + 1)] : [];
}

/**
 * Resolves revisions to commit ids. They reach git on stdin, never as arguments, and later commands get only the ids. A
 * blob or a tree is refused: it has no path that the workspace's access rules could check.
 */
export async function commitsOf(revisions: string[], git: Git): Promise<string[]> {
  const requests = revisions.map((revision) =>
    REVISION.exec(revision)?.[0] === revision ? `${revision}^{commit}\n` : '\n',
  );
  const { stdout } = await git.attempt(['cat-file', '--batch-check'], { stdin: requests.join('') });
  const answers = stdout.toString().split('\n');
  const ids = revisions.map((_, index) => /^([0-9a-f]+) commit \d+$/.exec(answers[index] ?? '')?.[1] ?? '');
  if (!ids.includes('')) return ids;
  const hint = (await headOf(git))
    ? 'Give a branch, a tag or a commit id, as in main, v1.2 or HEAD~2.'
    : 'There are no commits yet.';
  throw new ToolError('not_found', `${quote(revisions[ids.indexOf('')])} does not name a commit.`, hint);
}

export async function rangeOf(revision: string, git: Git): Promise<RevisionRange> {
  const [, start, dots, end] = /^(.*?)(\.{2,3})(.*)$/s.exec(revision) ?? [];
  const ids = await commitsOf(dots ? [start || 'HEAD', end || 'HEAD'] : [revision], git);
  return { to: ids.at(-1)!, from: ids.at(-2), symmetric: dots === '...' };
}

/** The id of HEAD, or undefined if there are no commits yet. */
export async function headOf(git: Git): Promise<string | undefined> {
  const found = await git.attempt(['rev-parse', '--quiet', '--verify', 'HEAD']);
  return found.code === 1 ? undefined : checkExit(found).stdout.toString().trim();
}

/** Runs `work` on HEAD, or `ifNone` if there are no commits. That is checked only on failure, to save a process. */
export async function atHead<T>(
  git: Git,
  work: (head: string) => Promise<T>,
  ifNone: () => T | Promise<T>,
): Promise<T> {
  try {
    return await work('HEAD^{commit}');
  } catch (error) {
    if (await headOf(git)) throw error;
    return ifNone();
  }
}
