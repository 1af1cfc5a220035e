/** The first sixteen schemes of automatic numbers, each by its first label. */
const SCHEMES = 'a. A. 1) 1. (i) i) i. I. (a) a) (A) A) (1) 1 (I) I)'.split(' ');
/** A paragraph's properties, in stored order: the bits that say one is present, and its size. Tab stops have a count. */
// prettier-ignore
const PARAGRAPH_FIELDS = [
  [0x80, 2], [0x10, 2], [0x40, 2], [0x20, 4], [0x800, 2], [0x1000, 2], [0x2000, 2], [0x4000, 2], [0x100, 2],
  [0x400, 2], [0x8000, 2], [0x100000, 0], [0x10000, 2], [0xe0000, 2], [0x200000, 2],
] as const;
const MAX_DEPTH = 8;

export interface Numbering {
  /** The label of number 1, such as `(a)`. */
  scheme: string;
  start: number;
}

interface TextStyles {
  paragraphs: { end: number; depth: number; hasBullet?: boolean }[];
  /** `numbering` is an index into the result of `readNumbering`, and `position` is positive for raised text. */
  runs: Record<'start' | 'end' | 'font' | 'position' | 'numbering', number>[];
}

/** Reads structures in which a mask says which fields are present. */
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

  takeIf(isPresent: number, size: number): number | undefined {
    return isPresent ? this.take(size) : undefined;
  }

  skip(size: number): void {
    this.#at += Math.max(0, size);
  }
}

/** Reads the StyleTextPropAtom of a text of `length` characters. */
export function readStyles(atom: Buffer, length: number): TextStyles {
  const cursor = new Cursor(atom);
  const styles: TextStyles = { paragraphs: [], runs: [] };
  for (let end = 0; end <= length && !cursor.atEnd;) {
    end += cursor.take(4);
    const [depth, mask] = [Math.min(Math.max(cursor.take(2), 0), MAX_DEPTH), cursor.take(4)];
    const bullet = cursor.takeIf(mask & 0xf, 2) ?? 0;
    styles.paragraphs.push({ end, depth, hasBullet: mask & 1 ? (bullet & 1) === 1 : undefined });
    for (const [bits, size] of PARAGRAPH_FIELDS) if (mask & bits) cursor.skip(size || cursor.take(2) * 4);
  }
  for (let start = 0; start < length && !cursor.atEnd; start = styles.runs.at(-1)!.end) {
    const [end, mask] = [Math.min(start + Math.max(0, cursor.take(4)), length), cursor.take(4)];
    const [style = 0, font = -1] = [cursor.takeIf(mask & 0xffff, 2), cursor.takeIf(mask & 0x10000, 2)];
    // Three more fonts, the size and the colour.
    for (const bit of [0x200000, 0x400000, 0x800000, 0x20000, 0x40000])
      cursor.takeIf(mask & bit, bit === 0x40000 ? 4 : 2);
    styles.runs.push({
      start,
      end,
      font,
      numbering: (style >> 10) & 15,
      position: cursor.takeIf(mask & 0x80000, 2) ?? 0,
    });
  }
  return styles;
}

/** Reads a StyleTextProp9Atom, in which PowerPoint 2000 added automatic numbers. */
export function readNumbering(atom: Buffer): (Numbering | undefined)[] {
  const cursor = new Cursor(atom);
  const numberings: (Numbering | undefined)[] = [];
  while (!cursor.atEnd) {
    const mask = cursor.take(4);
    cursor.takeIf(mask & 0x800000, 2);
    const isNumbered = cursor.takeIf(mask & 0x2000000, 2);
    const [scheme = 3, start = 1] = [cursor.takeIf(mask & 0x1000000, 2), cursor.takeIf(mask & 0x1000000, 2)];
    numberings.push(isNumbered ? { scheme: SCHEMES[scheme] ?? '1.', start } : undefined);
    // Two more masks follow, for characters and for languages.
    cursor.takeIf(cursor.take(4) & 0x100000, 4);
    const languages = cursor.take(4);
    for (const bit of [1, 2, 4, 0x40, 0x20]) cursor.takeIf(languages & bit, bit === 0x20 ? 4 : 2);
    if (languages & 0x200) cursor.skip(cursor.take(4) * 4);
  }
  return numberings;
}
