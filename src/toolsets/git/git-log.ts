import { pageOfLines } from '../../core/paging.js';
import { clipBytes } from '../../core/text.js';
import type { GitLogArgs } from '../../generated/git.js';
import { readable } from './bytes.js';
import type { Context } from './context.js';
import { openRepository } from './repository.js';
import { rangeOf } from './revisions.js';

export default async function gitLog(args: GitLogArgs, context: Context): Promise<string> {
  const { path, revision, message, author, limit, offset } = args;
  const repository = await openRepository(path, context);
  if (!revision && !repository.head) return 'No commits yet.';
  const { from, to, symmetric } = await rangeOf(revision || 'HEAD', repository);

  const command = [
    ...['rev-list', '--format=%h %as %an: %s', `--skip=${offset}`, `--max-count=${limit + 1}`],
    ...['--fixed-strings', '--regexp-ignore-case'],
    ...(message ? [`--grep=${message}`] : []),
    ...(author ? [`--author=${author}`] : []),
    from ? `${from}${symmetric ? '...' : '..'}${to}` : to,
    ...repository.view.pathspecs(path.real),
  ];
  const lines: string[] = [];
  await repository.git.each(command, '\n', (line) => {
    if (!line.startsWith('commit ')) lines.push(clipBytes(readable(line), 500));
  });
  if (lines.length === 0) return 'No commits match.';
  const note = (shown: number): string => context.nextPart({ offset: offset + shown });
  return pageOfLines(lines.slice(0, limit), context.maxBytes, note, lines.length > limit);
}
