import { LineParser, type FoundLine } from './line-parser.js';
import { runRipgrep, takeBatch } from './ripgrep.js';
import type { FileSearch } from './search-target.js';

const LINE_FLAGS = ['--threads=1', '--text', '--line-number', '--column', '--no-heading', '--no-context-separator'];

/** A matching line, with the context that belongs to it and to no earlier one. */
export interface LineMatch {
  key: string;
  number: number;
  lines: FoundLine[];
}

interface LineSearch {
  /** The files to read, in order. */
  keys: string[];
  after: { key: string; number: number };
  limit: number;
  contextLines: number;
}

/** Reads one file after another, and only until it has `limit` matches. */
export async function findMatchingLines(
  { host, scope, query, signal }: FileSearch,
  { keys, after, limit, contextLines }: LineSearch,
): Promise<LineMatch[]> {
  const matches: LineMatch[] = [];
  let ahead: FoundLine[] = [];

  function add(line: FoundLine): void {
    const { key, number } = line;
    if (key === after.key && number <= after.number) return;
    const isNear = (other: Omit<LineMatch, 'lines'>): boolean =>
      other.key === key && number - other.number <= contextLines;
    const last = matches.at(-1);
    if (line.matches) matches.push({ key, number, lines: [...ahead.splice(0).filter(isNear), line] });
    else if (last && isNear(last)) last.lines.push(line);
    else ahead = [...ahead.filter(isNear), line];
  }

  const waiting = [...keys];
  while (waiting.length > 0 && matches.length < limit) {
    const batch = takeBatch(waiting).filter((key) => scope.confirmFile(key));
    if (batch.length === 0) continue;
    const output = new LineParser();
    const { unreadable } = await runRipgrep(host, query, {
      flags: [...LINE_FLAGS, `--context=${contextLines}`],
      keys: batch,
      cwd: scope.root,
      signal,
      onOutput(chunk) {
        for (const line of output.read(chunk)) {
          add(line);
          if (matches.length >= limit) return 'stop';
        }
      },
    });
    for (const key of unreadable) scope.unreadable.add(key);
  }
  return matches;
}
