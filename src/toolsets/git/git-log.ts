import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { clipBytes, pageOfLines } from '../../core/text.js';
import type { GitLogArgs } from '../../generated/git.js';
import { toDisplayText } from './plumbing/bytes.js';
import { atHead, rangeOf } from './plumbing/revisions.js';
import { openRepository } from './repository/open.js';
import type { Repository } from './repository/repository.js';

export default async function gitLog(args: GitLogArgs, context: CallContext): Promise<string> {
  const repository = await openRepository(args.path, context);
  const list = (commits: string): Promise<string> => listCommits(commits, args, repository, context);
  if (!args.revision) return atHead(repository.git, list, () => 'No commits yet.');
  const { from, to, symmetric } = await rangeOf(args.revision, repository.git);
  return list(from ? `${from}${symmetric ? '...' : '..'}${to}` : to);
}

async function listCommits(
  commits: string,
  { path, message, author, limit, offset }: GitLogArgs,
  repository: Repository,
  context: CallContext,
): Promise<string> {
  const command = [
    ...['rev-list', '--format=%h %as %an: %s', `--skip=${offset}`, `--max-count=${limit + 1}`],
    ...['--extended-regexp', '--regexp-ignore-case'],
    ...(message ? [`--grep=${literalPattern('message', message)}`] : []),
    ...(author ? [`--author=${literalPattern('author', author)}`] : []),
    commits,
    ...repository.view.pathspecs(path.real),
  ];
  const lines: string[] = [];
  await repository.git.forEachRecord(command, '\n', (line) => {
    if (!line.startsWith('commit ')) lines.push(clipBytes(toDisplayText(line), 500));
  });
  if (lines.length === 0) return 'No commits match.';
  const note = (shown: number): string => context.nextPart({ offset: offset + shown });
  return pageOfLines(lines.slice(0, limit), context.maxBytes, note, lines.length > limit);
}

/** Git's own `--fixed-strings` wraps the text in `\Q…\E`, so whatever follows a `\E` in it is a regular expression. */
function literalPattern(argument: string, text: string): string {
  // Git would treat each line as a separate pattern, and list the commits that match any of them.
  if (text.includes('\n')) throw new ToolError('invalid_arguments', `"${argument}" must be one line of text.`);
  return text.replace(/[\\^$.*+?()[{|]/g, '\\$&');
}
