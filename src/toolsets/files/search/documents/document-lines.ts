import { StringDecoder } from 'node:string_decoder';
import type { ProcessOptions } from '../../../../system/process/run.js';
import { MatchCollector, type LineMatch, type LineWindow } from '../matching-lines.js';
import { LINE_FLAGS, runRipgrep } from '../ripgrep.js';
import type { FileSearch } from '../search-target.js';
import { StoredLine } from './stored-line.js';
import { parseSummary, SUMMARY_MARK, type Summary } from './summary.js';

/** A file's name, a NUL, the line's number and then, if the line matches, the byte at which it does. */
const POSITION = /^(?:\.\/)?([^\0]*)\0(\d+)(?::(\d+):|-)/;

export interface DocumentMatches {
  key: string;
  summary: Summary;
  /** How many lines match. */
  lines: number;
  /** Those of them that lie in the window. */
  matches: LineMatch[];
}

interface TextSearch {
  input: { keys: string[] } & Pick<ProcessOptions, 'cwd' | 'stdin'>;
  /** The key of the document whose text is in the file of this name. */
  keyOf: (name: string) => string;
  window: LineWindow;
  /** Called for each text that is complete. */
  onDocument: (found: DocumentMatches) => void;
}

/** Runs ripgrep over searchable text, in files or on its stdin. */
export async function searchTexts(
  { host, query, signal }: FileSearch,
  { input, keyOf, window, onDocument }: TextSearch,
): Promise<void> {
  const decoder = new StringDecoder();
  // Only a pattern that has a mark's punctuation is looking for the mark itself, as `\[deleted by` is.
  const marksCount = [query.literal ? '[' : '\\[', '~~', '<br'].some((sign) => query.pattern.includes(sign));
  let unread = '';
  let open: { name: string; reader: DocumentReader } | undefined;

  function readLine(printed: string): void {
    const [position = '', name = '', number, column = 0] = POSITION.exec(printed) ?? [];
    if (open?.name !== name) open = { name, reader: new DocumentReader(keyOf(name), window) };
    const stored = printed.slice(position.length);
    if (!stored.startsWith(SUMMARY_MARK))
      return open.reader.add(Number(number), new StoredLine(stored, Number(column), marksCount));
    const summary = parseSummary(stored);
    if (summary) onDocument(open.reader.end(summary));
  }

  await runRipgrep(
    host,
    { ...query, encoding: 'none' },
    {
      ...input,
      flags: [...LINE_FLAGS, `--context=${window.contextLines}`, `--regexp=${SUMMARY_MARK}`],
      signal,
      onOutput(chunk) {
        const lines = decoder.write(chunk).split('\n');
        lines[0] = unread + lines[0];
        unread = lines.pop()!;
        lines.forEach(readLine);
      },
    },
  );
}

/** Takes the lines that ripgrep prints for one document. */
class DocumentReader {
  readonly #key: string;
  readonly #collector: MatchCollector;
  #lines = 0;
  #previous: { number: number; line: StoredLine } | undefined;

  constructor(key: string, window: LineWindow) {
    this.#key = key;
    this.#collector = new MatchCollector(window);
  }

  add(number: number, line: StoredLine): void {
    this.#settlePrevious(this.#previous?.number === number - 1 ? line.match : 'none');
    this.#previous = { number, line };
  }

  end(summary: Summary): DocumentMatches {
    this.#settlePrevious('none');
    const { matches } = this.#collector;
    for (const line of matches.flatMap(({ lines }) => lines)) {
      const [first = 0, label, offset] = summary.parts?.findLast(([firstLine]) => firstLine <= line.number) ?? [];
      line.label = offset === undefined ? label : `${label}, offset ${offset + line.number - first}`;
    }
    return { key: this.#key, summary, lines: this.#lines, matches };
  }

  /** A pattern such as `.*total` reaches back over the break from any line that has a total. That is one match. */
  #settlePrevious(next: StoredLine['match']): void {
    if (!this.#previous) return;
    const { number, line } = this.#previous;
    const matches =
      line.match === 'own' ||
      (line.match === 'pair' && next !== 'own') ||
      (line.match === 'passage' && next === 'none');
    if (matches) this.#lines++;
    if (!this.#collector.wants(this.#key, number)) return;
    this.#collector.add({ key: this.#key, number, matches, text: line.text(matches) });
  }
}
