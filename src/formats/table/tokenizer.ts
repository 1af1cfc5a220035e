import { codeUnitsOf, type RowBatch } from './rows.js';

export interface CsvDialect {
  /** One character, or one and a space. */
  delimiter: string;
  hasQuotes: boolean;
}

export interface Tokens {
  batch: RowBatch;
  /** How much of the text its rows took. */
  length: number;
  /** The index of the first row with a quote that is not doubled, and of one whose quote is not closed. */
  strayQuoteRow?: number;
  openQuoteRow?: number;
}

const LF = 10;
const SPACE = 32;
const QUOTE = 34;
const DELETE = 127;

/**
 * Finds the cells of delimited text that ends in LF and has no other line ending, as RFC 4180 has them. A last row
 * whose quote is still open is left out. It is our own because CSV libraries make a string of every cell.
 */
export function tokenize(text: string, { delimiter, hasQuotes }: CsvDialect, firstNumber: number): Tokens {
  const separator = delimiter.charCodeAt(0);
  const isSpaced = delimiter.length > 1;
  const codes = codeUnitsOf(text);
  let bounds = new Int32Array(text.length >> 1);
  const firstCells = [0];
  const numbers: number[] = [];
  // Values with doubled quotes are not in `text` as they read, so they go after it.
  let unescaped = '';
  let strayQuoteRow: number | undefined;
  let wasTrimmed = false;
  let cells = 0;
  let length = 0;

  for (let at = 0; at < text.length;) {
    let start = at;
    let end: number;
    let isEscaped = false;
    let code = codes[at]!;
    if (code === QUOTE && hasQuotes) {
      for (end = text.indexOf('"', ++start); end >= 0; end = text.indexOf('"', end + 1)) {
        at = end + 1;
        if (codes[at] === QUOTE) {
          isEscaped = true;
          end++;
          continue;
        }
        while (codes[at] === SPACE) at++;
        code = codes[at]!;
        if (code === LF || text.startsWith(delimiter, at)) break;
        strayQuoteRow ??= numbers.length;
      }
      if (end < 0) break;
      wasTrimmed ||= at > end + 1;
    } else {
      while (code !== LF && (code !== separator || (isSpaced && codes[at + 1] !== SPACE))) code = codes[++at]!;
      end = at;
    }

    if (isEscaped || (end > start && !(isVisibleAscii(codes[start]!) && isVisibleAscii(codes[end - 1]!)))) {
      const raw = text.slice(start, end);
      const value = raw.trim();
      wasTrimmed ||= value.length < raw.length;
      start = isEscaped ? text.length + unescaped.length : start + raw.indexOf(value);
      if (isEscaped) unescaped += value.replaceAll('""', '"');
      end = isEscaped ? text.length + unescaped.length : start + value.length;
    }
    if (2 * cells + 2 > bounds.length) {
      const full = bounds;
      bounds = new Int32Array(2 * full.length + 2);
      bounds.set(full);
    }
    bounds[2 * cells] = start;
    bounds[2 * cells++ + 1] = end;
    if (code !== LF) at += delimiter.length;
    else {
      numbers.push(firstNumber + numbers.length);
      firstCells.push(cells);
      length = ++at;
    }
  }
  const all = text + unescaped;
  const batch = { text: all, codes: unescaped ? codeUnitsOf(all) : codes, bounds, firstCells, numbers, wasTrimmed };
  return { batch, length, strayQuoteRow, openQuoteRow: length < text.length ? numbers.length : undefined };
}

function isVisibleAscii(code: number): boolean {
  return code > SPACE && code < DELETE;
}
