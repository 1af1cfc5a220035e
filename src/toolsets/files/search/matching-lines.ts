import { LineParser, type FoundLine } from './line-parser.js';
import { LINE_FLAGS, runRipgrep, takeBatch } from './ripgrep.js';
import type { FileSearch } from './search-target.js';

/** A matching line, with the context that belongs to it and to no earlier one. */
export interface LineMatch {
  key: string;
  number: number;
  lines: FoundLine[];
}

/** Which matches a page needs: the first `limit` after a line. */
export interface LineWindow {
  after: { key: string; number: number };
  limit: number;
  contextLines: number;
}

/** Groups lines, given in order, into the matches of a window. */
export class MatchCollector {
  readonly matches: LineMatch[] = [];
  readonly #window: LineWindow;
  #ahead: FoundLine[] = [];

  constructor(window: LineWindow) {
    this.#window = window;
  }

  get isFull(): boolean {
    return this.matches.length >= this.#window.limit;
  }

  wants(key: string, number: number): boolean {
    const { after } = this.#window;
    return !this.isFull && (key === after.key ? number > after.number : key > after.key);
  }

  add(line: FoundLine): void {
    const { key, number } = line;
    const isNear = (other: Omit<LineMatch, 'lines'>): boolean =>
      other.key === key && number - other.number <= this.#window.contextLines;
    const last = this.matches.at(-1);
    if (line.matches) this.matches.push({ key, number, lines: [...this.#ahead.splice(0).filter(isNear), line] });
    else if (last && isNear(last)) last.lines.push(line);
    else this.#ahead = [...this.#ahead.filter(isNear), line];
  }
}

/** Reads one text file after another, and only until the window is full. */
export async function findMatchingLines(
  { host, scope, query, signal }: FileSearch,
  keys: string[],
  window: LineWindow,
): Promise<LineMatch[]> {
  const collector = new MatchCollector(window);
  const waiting = [...keys];
  while (waiting.length > 0 && !collector.isFull) {
    const batch = takeBatch(waiting).filter((key) => scope.confirmFile(key));
    if (batch.length === 0) continue;
    const output = new LineParser();
    const { unreadable } = await runRipgrep(host, query, {
      flags: [...LINE_FLAGS, '--threads=1', `--context=${window.contextLines}`],
      keys: batch,
      cwd: scope.root,
      signal,
      onOutput(chunk) {
        for (const line of output.read(chunk)) {
          if (collector.wants(line.key, line.number)) collector.add(line);
          if (collector.isFull) return 'stop';
        }
      },
    });
    for (const key of unreadable) scope.unreadable.add(key);
  }
  return collector.matches;
}
