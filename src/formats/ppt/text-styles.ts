/** The first sixteen schemes of automatic numbers, each by its first label. */
const SCHEMES = 'a. A. 1) 1. (i) i) i. I. (a) a) (A) A) (1) 1 (I) I)'.split(' ');

/** The bits of a mask that say the field is present, and its size. With `itemBytes`, it counts the items after it. */
type Field = [bits: number, size: number, itemBytes?: number];
/** In stored order. */
type Fields<Name extends string = string> = Record<Name, Field>;

// prettier-ignore
const PARAGRAPH_FIELDS = {
  bulletFlags: [0xf, 2], bullet: [0x80, 2], bulletFont: [0x10, 2], bulletSize: [0x40, 2], bulletColour: [0x20, 4],
  alignment: [0x800, 2], lineSpacing: [0x1000, 2], spaceBefore: [0x2000, 2], spaceAfter: [0x4000, 2],
  margin: [0x100, 2], indent: [0x400, 2], tabSize: [0x8000, 2], tabStops: [0x100000, 2, 4],
  fontAlignment: [0x10000, 2], wrapping: [0xe0000, 2], direction: [0x200000, 2],
} satisfies Fields;
// prettier-ignore
const RUN_FIELDS = {
  style: [0xffff, 2], font: [0x10000, 2], eastAsianFont: [0x200000, 2], ansiFont: [0x400000, 2],
  symbolFont: [0x800000, 2], size: [0x20000, 2], colour: [0x40000, 4], position: [0x80000, 2],
} satisfies Fields;
// prettier-ignore
const AUTO_NUMBER_FIELDS = {
  picture: [0x800000, 2], isNumbered: [0x2000000, 2], scheme: [0x1000000, 2], start: [0x1000000, 2],
} satisfies Fields;
const RUN_EXTENSION_FIELDS = { runId: [0x100000, 4] } satisfies Fields;
// prettier-ignore
const LANGUAGE_FIELDS = {
  spelling: [1, 2], language: [2, 2], otherLanguage: [4, 2], direction: [0x40, 2], runId: [0x20, 4],
  smartTags: [0x200, 4, 4],
} satisfies Fields;
/** In a paragraph's mask, and in its `bulletFlags`. */
const HAS_BULLET = 1;
const MAX_DEPTH = 8;

export interface AutoNumber {
  /** The label of number 1, such as `(a)`. */
  scheme: string;
  start: number;
}

export interface TextStyles {
  paragraphs: { end: number; depth: number; hasBullet?: boolean }[];
  /** `autoNumber` is an index into the result of `readAutoNumbers`, and `position` is positive for raised text. */
  runs: Record<'start' | 'end' | 'font' | 'position' | 'autoNumber', number>[];
}

/** Reads numbers in order. Those past the end are 0. */
class Cursor {
  #at = 0;

  constructor(private readonly bytes: Buffer) {}

  get atEnd(): boolean {
    return this.#at >= this.bytes.length;
  }

  take(size: number): number {
    this.#at += size;
    return this.#at <= this.bytes.length ? this.bytes.readIntLE(this.#at - size, size) : 0;
  }

  /** Reads a mask, and the fields that it says are present. */
  takeFields<Name extends string>(fields: Fields<Name>): { mask: number } & Partial<Record<Name, number>> {
    const mask = this.take(4);
    const values: Partial<Record<Name, number>> = {};
    for (const [name, [bits, size, itemBytes]] of Object.entries(fields) as [Name, Field][]) {
      if (!(mask & bits)) continue;
      const value = (values[name] = this.take(size));
      if (itemBytes) this.#at += Math.max(0, value) * itemBytes;
    }
    return { ...values, mask };
  }
}

/** Reads the StyleTextPropAtom of a text of `length` characters. */
export function readStyles(atom: Buffer, length: number): TextStyles {
  const cursor = new Cursor(atom);
  const styles: TextStyles = { paragraphs: [], runs: [] };
  for (let end = 0; end <= length && !cursor.atEnd;) {
    end += cursor.take(4);
    const depth = Math.min(Math.max(cursor.take(2), 0), MAX_DEPTH);
    const { mask, bulletFlags = 0 } = cursor.takeFields(PARAGRAPH_FIELDS);
    styles.paragraphs.push({ end, depth, hasBullet: mask & HAS_BULLET ? (bulletFlags & HAS_BULLET) > 0 : undefined });
  }
  for (let start = 0; start < length && !cursor.atEnd; start = styles.runs.at(-1)!.end) {
    const end = Math.min(start + Math.max(0, cursor.take(4)), length);
    const { style = 0, font = -1, position = 0 } = cursor.takeFields(RUN_FIELDS);
    styles.runs.push({ start, end, font, position, autoNumber: (style >> 10) & 15 });
  }
  return styles;
}

/** Reads a StyleTextProp9Atom, in which PowerPoint 2000 added automatic numbers. */
export function readAutoNumbers(atom: Buffer): (AutoNumber | undefined)[] {
  const cursor = new Cursor(atom);
  const autoNumbers: (AutoNumber | undefined)[] = [];
  while (!cursor.atEnd) {
    const { isNumbered, scheme = -1, start = 1 } = cursor.takeFields(AUTO_NUMBER_FIELDS);
    autoNumbers.push(isNumbered ? { scheme: SCHEMES[scheme] ?? '1.', start } : undefined);
    cursor.takeFields(RUN_EXTENSION_FIELDS);
    cursor.takeFields(LANGUAGE_FIELDS);
  }
  return autoNumbers;
}
