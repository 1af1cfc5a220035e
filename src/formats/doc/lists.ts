// A DOC's lists, translated into the elements in which DOCX stores the same rules.
import { Numbering } from '../docx/numbering.js';
import { Styles } from '../docx/styles.js';
import type { XmlElement } from '../office/element.js';
import { element } from './as-docx.js';
import { numberOf, propertiesIn, SPRM } from './properties.js';
import { sized } from './structures.js';
import type { WordFile } from './word-file.js';

/** DOCX's names for the number formats, by their code. */
// prettier-ignore
const NUMBER_FORMATS: Record<number, string> = {
  1: 'upperRoman', 2: 'lowerRoman', 3: 'upperLetter', 4: 'lowerLetter', 5: 'ordinal', 6: 'cardinalText',
  7: 'ordinalText', 9: 'chicago', 10: 'ideographDigital', 11: 'japaneseCounting', 14: 'decimalFullWidth',
  18: 'decimalEnclosedCircle', 22: 'decimalZero', 23: 'bullet', 24: 'ganada', 30: 'ideographTraditional',
  37: 'chineseCounting', 39: 'chineseCountingThousand', 45: 'hebrew1', 46: 'arabicAlpha', 47: 'hebrew2',
  48: 'arabicAbjad', 58: 'russianLower', 59: 'russianUpper', 255: 'none',
};
// The structures LSTF, LFO, LFOLVL and LVLF of [MS-DOC]: their sizes, the offsets of their fields, and their flags.
const LIST = { bytes: 28, flags: 26, hasOneLevel: 0x01 };
const INSTANCE = { bytes: 16, overrides: 12 };
const OVERRIDE = { bytes: 8, flags: 4, depth: 0x0f, restarts: 0x10, hasLevel: 0x20 };
// prettier-ignore
const LEVEL = {
  bytes: 28, format: 4, flags: 5, characterBytes: 24, paragraphBytes: 25, restartDepth: 26, isLegal: 0x04,
  hasRestartDepth: 0x08,
};
const LEVELS = 9;

/** Returns a function that counts a list's next item, and gives its label. */
export function readLists(file: WordFile, fonts: string[]): (list: number, level: number) => string {
  const definitions = new ListReader(file.table('PlfLst', true), fonts).definitions();
  const instances = new ListReader(file.table('PlfLfo', true), fonts).instances();
  const numbering = new Numbering(element('numbering', {}, [...definitions, ...instances]), new Styles(undefined));
  return (list, level) => {
    const place = element('numPr', {}, [element('numId', { val: list }), element('ilvl', { val: level })]);
    return numbering.next(element('p', {}, [element('pPr', {}, [place])]), []);
  };
}

/** Each table has a count, that many entries of one size, and then the entries' levels. */
class ListReader {
  #at = 0;

  constructor(
    private readonly table: Buffer,
    private readonly fonts: string[],
  ) {}

  definitions(): XmlElement[] {
    return this.#entries(2, LIST.bytes).map((list) => {
      const length = list[LIST.flags]! & LIST.hasOneLevel ? 1 : LEVELS;
      const levels = Array.from({ length }, (_, depth) => this.#level(depth));
      return element('abstractNum', { abstractNumId: list.readUInt32LE() }, levels);
    });
  }

  /** What a paragraph refers to: a definition, and changes to some of its levels. */
  instances(): XmlElement[] {
    return this.#entries(4, INSTANCE.bytes).map((instance, index) => {
      // A character position, which is not used.
      this.#take(4);
      const overrides = Array.from({ length: instance.readUInt8(INSTANCE.overrides) }, () => this.#override());
      const definition = element('abstractNumId', { val: instance.readUInt32LE() });
      return element('num', { numId: index + 1 }, [definition, ...overrides]);
    });
  }

  #entries(countBytes: number, entryBytes: number): Buffer[] {
    if (this.table.length === 0) return [];
    const length = this.#take(countBytes).readUIntLE(0, countBytes);
    if (length * entryBytes > this.table.length) throw new Error('its lists are cut short');
    return Array.from({ length }, () => this.#take(entryBytes));
  }

  #override(): XmlElement {
    const override = this.#take(OVERRIDE.bytes);
    const flags = override.readUInt8(OVERRIDE.flags);
    const ilvl = flags & OVERRIDE.depth;
    const level = flags & OVERRIDE.hasLevel ? [this.#level(ilvl)] : [];
    const val = level[0]?.value('start') ?? override.readInt32LE();
    const restart = flags & OVERRIDE.restarts ? [element('startOverride', { val })] : [];
    return element('lvlOverride', { ilvl }, [...level, ...restart]);
  }

  #level(ilvl: number): XmlElement {
    const level = this.#take(LEVEL.bytes);
    const flags = level.readUInt8(LEVEL.flags);
    this.#take(level.readUInt8(LEVEL.paragraphBytes));
    const font = numberOf(propertiesIn(this.#take(level.readUInt8(LEVEL.characterBytes))), SPRM.font);
    const text = sized(this.table, this.#at, 2);
    this.#at += 2 + text.length;
    // The characters 0 to 8 stand for the numbers of the levels.
    const pattern = text.toString('utf16le').replace(/[^\t-\uffff]/g, (place) => `%${place.charCodeAt(0) + 1}`);
    return element('lvl', { ilvl }, [
      element('start', { val: level.readInt32LE() }),
      element('numFmt', { val: NUMBER_FORMATS[level[LEVEL.format]!] ?? 'decimal' }),
      element('lvlText', { val: pattern }),
      element('isLgl', { val: flags & LEVEL.isLegal ? 1 : 0 }),
      element('lvlRestart', { val: flags & LEVEL.hasRestartDepth ? level[LEVEL.restartDepth]! : ilvl }),
      element('rPr', {}, [element('rFonts', { ascii: this.fonts[font ?? -1] ?? '' })]),
    ]);
  }

  #take(bytes: number): Buffer {
    return this.table.subarray(this.#at, (this.#at += bytes));
  }
}
