// A document's text in the form that ripgrep searches and the cache stores: each line of the document, then a summary.
//
// A soft-wrapped line is followed by copies of itself joined to the next line, each after a CR. No pattern matches
// across a CR, so a phrase is found over the line break without any change to the pattern, and `^` and `$` still work.
import type { Pacer } from '../../../../core/concurrency.js';
import type { ExtractedDocument } from '../../../../formats/extract/jobs.js';
import { labelOf } from '../../../../formats/format.js';
import { excerpt } from '../line-parser.js';

/**
 * Begins the summary, and occurs nowhere else. ripgrep is told to find it too, so one run gives all that is needed.
 * Its SIMD prefilter compares only as many bytes as the shortest pattern has, up to four.
 */
export const SUMMARY_MARK = '\x01'.repeat(4);

export type Failure = 'encrypted' | 'corrupt' | 'tooLarge' | 'tooSlow' | 'archive' | 'binary';

/** It comes last, so a text that has one is complete. */
export interface Summary {
  /** The number of each part's first line, and its label if it has one. */
  parts?: [firstLine: number, label?: string][];
  softWrapped?: boolean;
  scannedPages?: number;
  /** Whether a part's text is missing or doubtful, for another reason than being a scan. */
  incomplete?: boolean;
  hasEntries?: boolean;
  failure?: Failure;
  /** For a failure that may pass: when to try again, in milliseconds since 1970. */
  retryAt?: number;
}

const RESERVED = new RegExp(`[\r\0${SUMMARY_MARK}]`, 'g');
/** After these, a line may break where the text has no space. */
const BREAKS_WITHOUT_SPACE = /[-‐–—/。、\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]$/u;
const HYPHENATED = /\p{L}[-‐\u00AD]$/u;

export async function searchableText({ parts, entries }: ExtractedDocument, pacer: Pacer): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const starts: Summary['parts'] = [];
  let unwritten = '';
  let number = 0;
  /** The last soft-wrapped line, which waits for the next. */
  let open: { line: string; words: string } | undefined;
  const close = (next = ''): void => {
    if (open) unwritten += `${[open.line, ...joined(open.words, next)].join('\r')}\n`;
    open = undefined;
  };

  for (const { location, text, warning, softWrapped } of parts) {
    starts.push(location ? [number + 1, labelOf(location)] : [number + 1]);
    // read_file gives a line to a body's warning, and the lines' numbers must be its offsets.
    const padded = warning && !location ? `\n${text}` : text;
    for (const [found] of padded.matchAll(/[^\n]*\n|[^\n]+/g)) {
      const line = found.replace(RESERVED, ' ').trimEnd();
      if (softWrapped) {
        if (line === '') continue;
        const words = wordsOf(line);
        close(words);
        open = { line, words };
      } else {
        close();
        unwritten += `${line}\n`;
      }
      if (++number % 64 > 0 || !pacer.isDue) continue;
      chunks.push(Buffer.from(unwritten));
      unwritten = '';
      await pacer.pause();
    }
  }
  close();
  const summary = summaryLine({
    parts: starts,
    softWrapped: parts.some((part) => part.softWrapped),
    scannedPages: parts.filter((part) => part.scanned).length,
    incomplete: parts.some((part) => part.warning !== undefined && part.warning !== 'blank' && !part.scanned),
    hasEntries: entries > 0,
  });
  return Buffer.concat([...chunks, Buffer.from(unwritten), summary]);
}

/** By itself, it is the whole text of a document that could not be read. */
export function summaryLine(summary: Summary): Buffer {
  return Buffer.from(`${SUMMARY_MARK}${JSON.stringify(summary)}\n`);
}

/** Undefined if the line was cut short. */
export function parseSummary(line: string): Summary | undefined {
  try {
    return JSON.parse(line.slice(SUMMARY_MARK.length)) as Summary;
  } catch {
    return undefined;
  }
}

function wordsOf(line: string): string {
  return line.replace(/\s{2,}|[^\S ]/g, ' ').trimStart();
}

/** Each way to read two lines as one. The first has a space between them. */
function joined(line: string, next: string): string[] {
  if (next === '') return [line];
  const ending = line.slice(-3);
  return [
    `${line} ${next}`,
    ...(BREAKS_WITHOUT_SPACE.test(ending) ? [line + next] : []),
    ...(HYPHENATED.test(ending) ? [line.slice(0, -1) + next] : []),
  ];
}

/** A line of searchable text that ripgrep printed. */
export class StoredLine {
  /** Whether the match is in the line by itself, begins in it and goes on in the next, or is not this line's at all. */
  readonly match: 'own' | 'wrapped' | 'none';
  readonly #copies: string[];
  readonly #column: number;

  /** `column` is the byte at which the first match begins, from 1, or 0 for a context line. */
  constructor(stored: string, column: number) {
    this.#copies = stored.split('\r');
    this.#column = column;
    this.match = column === 0 ? 'none' : this.#locate(column - 1);
  }

  /** A wrapped match is shown with the line that it goes on in. */
  text(matches: boolean): string {
    const [line = '', spaced = ''] = this.#copies;
    if (!matches || this.match === 'own') return excerpt(line, matches ? this.#column : 0);
    const next = spaced.slice(wordsOf(line).length + 1);
    return excerpt(next ? `${line} ↵ ${next}` : line, Buffer.byteLength(line));
  }

  #locate(offset: number): StoredLine['match'] {
    for (const [index, copy] of this.#copies.entries()) {
      const bytes = Buffer.byteLength(copy);
      if (offset > bytes) offset -= bytes + '\r'.length;
      else if (index === 0) return 'own';
      else return offset <= Buffer.byteLength(wordsOf(this.#copies[0]!)) ? 'wrapped' : 'none';
    }
    return 'none';
  }
}
