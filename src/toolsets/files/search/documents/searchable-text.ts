// A document's text in the form that ripgrep searches and the cache stores: each line of the document, then a summary.
import type { Pacer } from '../../../../core/concurrency.js';
import type { ExtractedDocument } from '../../../../formats/extract/jobs.js';
import { labelOf, type DocumentPart } from '../../../../formats/format.js';
import { readingsOf } from './readings.js';
import { GROUP_END, storeLine, wordsOf } from './stored-line.js';
import { SUMMARY_MARK, summaryLine, type Summary } from './summary.js';

/** A passage has three lines, or more while they are short. */
const PASSAGE = { minLines: 3, maxLines: 6, length: 160 };
const LINES_PER_CLOCK_CHECK = 64;

const RESERVED = new RegExp(`[\r\0${SUMMARY_MARK}${GROUP_END}]`, 'g');
/** After these, a line may break where the text has no space. */
const BREAKS_WITHOUT_SPACE = /[-‐–—/。、\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]$/u;
const HYPHENATED = /\p{L}[-‐]$/u;

interface WrappedLine {
  shown: string;
  own: string[];
  words: string;
  /** Whether its last word may go on in the next line. */
  mayRunOn: boolean;
}

export async function searchableText({ parts, entries }: ExtractedDocument, pacer: Pacer): Promise<Buffer> {
  const writer = new LineWriter();
  const starts: Summary['parts'] = [];
  /** How many lines read_file has given so far. */
  let offset = 0;
  for (const part of parts) {
    const { location, text, warning } = part;
    if (location) offset++;
    if (!location) starts.push([writer.lines + 1]);
    else if (location.unit === 'section') starts.push([writer.lines + 1, labelOf(location), offset + 1]);
    else starts.push([writer.lines + 1, labelOf(location)]);
    // read_file gives a line to a body's warning, and the lines' numbers must be its offsets.
    const padded = warning && !location ? `\n${text}` : text;
    for (const [line] of `${padded}\n`.matchAll(/[^\n]*\n/g)) {
      writer.add(line, part);
      if (++offset % LINES_PER_CLOCK_CHECK > 0 || !pacer.isDue) continue;
      writer.encode();
      await pacer.pause();
    }
    // The blank line between parts. Pages have none, but no section follows them.
    offset++;
  }
  return writer.end({
    parts: starts,
    softWrapped: parts.some((part) => part.softWrapped),
    scannedPages: parts.filter((part) => part.scanned).length,
    incomplete: parts.some((part) => part.warning !== undefined && part.warning !== 'blank' && !part.scanned),
    hasEntries: entries > 0,
  });
}

class LineWriter {
  lines = 0;
  readonly #chunks: Buffer[] = [];
  #text = '';
  /** Soft-wrapped lines that wait for those after them. */
  readonly #waiting: WrappedLine[] = [];

  add(line: string, { location, softWrapped, boilerplate }: DocumentPart): void {
    const shown = line.replace(RESERVED, ' ').trimEnd();
    // A blank line does not end a phrase. In a body it must still be counted.
    if (softWrapped && location && shown === '') return;
    this.lines++;
    const own = readingsOf(boilerplate ? shown.replace(boilerplate, '') : shown);
    if (softWrapped) {
      const words = wordsOf(own.at(-1)!);
      this.#waiting.push({ shown, own, words, mayRunOn: BREAKS_WITHOUT_SPACE.test(words.slice(-3)) });
    }
    this.#storeWaiting(softWrapped ? PASSAGE.maxLines - 1 : 0);
    if (!softWrapped) this.#text += storeLine(own, [], [], shown);
  }

  /** Encoding a long text all at once would block other calls. */
  encode(): void {
    this.#chunks.push(Buffer.from(this.#text));
    this.#text = '';
  }

  end(summary: Summary): Buffer {
    this.#storeWaiting(0);
    this.encode();
    return Buffer.concat([...this.#chunks, summaryLine(summary)]);
  }

  #storeWaiting(keep: number): void {
    while (this.#waiting.length > keep) {
      const passage = passageOf(this.#waiting);
      const { own, shown } = this.#waiting.shift()!;
      const pair = passage.length > 0 ? joined(passage.slice(0, 2)) : [];
      this.#text += storeLine(own, pair, passage.length > 2 ? joined(passage) : [], shown);
    }
  }
}

/** The passage that begins with the first of these lines. */
function passageOf(lines: WrappedLine[]): WrappedLine[] {
  let end = 0;
  for (let length = 0; lines[end]?.words && (end < PASSAGE.minLines || length < PASSAGE.length); end++) {
    length += lines[end]!.words.length;
  }
  return lines.slice(0, end);
}

/** Each way to read lines as one: with a space at each break, with none where a word may run on, and with no hyphen. */
function joined(lines: WrappedLine[]): string[] {
  let spaced = '';
  let tight = '';
  let unhyphenated = '';
  for (let index = 0; index < lines.length - 1; index++) {
    const { words, mayRunOn } = lines[index]!;
    const unbroken = mayRunOn ? words : `${words} `;
    spaced += `${words} `;
    tight += unbroken;
    unhyphenated += mayRunOn && HYPHENATED.test(words.slice(-3)) ? words.slice(0, -1) : unbroken;
  }
  const last = lines.at(-1)!.words;
  const ways = [spaced + last];
  if (tight.length < spaced.length) ways.push(tight + last);
  if (unhyphenated.length < tight.length) ways.push(unhyphenated + last);
  return ways;
}
