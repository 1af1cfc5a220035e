import { Numbering } from '../docx/numbering.js';
import { Styles } from '../docx/styles.js';
import type { XmlElement } from '../office/element.js';
import { element } from './as-docx.js';
import { propertiesIn, sized, type Properties, type WordFile } from './word-file.js';

export const SPRM_FONT = 0x4a4f;
const MAX_INHERITANCE = 16;
/** DOCX's names for the number formats, by their code. */
// prettier-ignore
const NUMBER_FORMATS: Record<number, string> = {
  1: 'upperRoman', 2: 'lowerRoman', 3: 'upperLetter', 4: 'lowerLetter', 5: 'ordinal', 6: 'cardinalText',
  7: 'ordinalText', 9: 'chicago', 10: 'ideographDigital', 11: 'japaneseCounting', 14: 'decimalFullWidth',
  18: 'decimalEnclosedCircle', 22: 'decimalZero', 23: 'bullet', 24: 'ganada', 30: 'ideographTraditional',
  37: 'chineseCounting', 39: 'chineseCountingThousand', 45: 'hebrew1', 46: 'arabicAlpha', 47: 'hebrew2',
  48: 'arabicAbjad', 58: 'russianLower', 59: 'russianUpper', 255: 'none',
};

export interface Style {
  paragraph: Properties;
  character: Properties;
}

/** The style sheet, each style with what it inherits. */
export function readStyles(file: WordFile): Style[] {
  const sheet = file.table('Stshf');
  const own: (Style & { base: number })[] = [];
  if (sheet.length === 0) return own;
  for (let at = 2 + sheet.readUInt16LE(), index = 0; index < sheet.readUInt16LE(2); index++) {
    const definition = sized(sheet, at);
    at += 2 + definition.length + (definition.length % 2);
    if (definition.length === 0) continue;
    const [kind, base] = [definition[2]! & 15, definition.readUInt16LE(2) >> 4];
    const name = sheet.readUInt16LE(4);
    let next = name + 4 + definition.readUInt16LE(name) * 2;
    const take = (): Buffer => {
      const bytes = next + 2 <= definition.length ? sized(definition, next) : Buffer.of();
      next += 2 + bytes.length + (bytes.length % 2);
      return bytes;
    };
    // Kind 1 is a paragraph style, and 2 a character style.
    const paragraph = propertiesIn(kind === 1 ? take().subarray(2) : Buffer.of());
    if (kind <= 2) own[index] = { base, paragraph, character: propertiesIn(take()) };
  }
  return own.map((style) => {
    const lineage = [style];
    while (own[lineage[0]!.base] && lineage.length < MAX_INHERITANCE) lineage.unshift(own[lineage[0]!.base]!);
    const merged = (key: keyof Style): Properties => new Map(lineage.flatMap((ancestor) => [...ancestor[key]]));
    return { paragraph: merged('paragraph'), character: merged('character') };
  });
}

export function readFonts(file: WordFile): string[] {
  const table = file.table('SttbfFfn');
  const names: string[] = [];
  for (let at = 4; at < table.length; at += 1 + table[at]!) {
    names.push(table.toString('utf16le', at + 40, at + 1 + table[at]!).split('\0')[0]!);
  }
  return names;
}

/** Returns a function that counts a list's next item, and gives its label. */
export function readLists(file: WordFile, fonts: string[]): (list: number, level: number) => string {
  const definitions: XmlElement[] = [];
  let bytes = file.table('PlfLst', true);
  const count = bytes.length > 0 ? bytes.readUInt16LE() : 0;
  let at = 2 + count * 28;
  const takeLevel = (ilvl: number): XmlElement => {
    const level = bytes.subarray(at);
    const [characterBytes, paragraphBytes, flags] = [level[24]!, level[25]!, level[5]!];
    const textAt = 28 + paragraphBytes + characterBytes;
    const text = sized(level, textAt, 2);
    at += textAt + 2 + text.length;
    const font = propertiesIn(level.subarray(28 + paragraphBytes, textAt))
      .get(SPRM_FONT)
      ?.readUInt16LE();
    // The characters 0 to 8 stand for the numbers of the levels.
    const pattern = text.toString('utf16le').replace(/[^\t-\uffff]/g, (place) => `%${place.charCodeAt(0) + 1}`);
    return element('lvl', { ilvl }, [
      element('start', { val: level.readInt32LE() }),
      element('numFmt', { val: NUMBER_FORMATS[level[4]!] ?? 'decimal' }),
      element('lvlText', { val: pattern }),
      element('isLgl', { val: flags & 4 ? 1 : 0 }),
      element('lvlRestart', { val: flags & 8 ? level[26]! : ilvl }),
      element('rPr', {}, [element('rFonts', { ascii: fonts[font ?? -1] ?? '' })]),
    ]);
  };
  for (let index = 0; index < count; index++) {
    const list = bytes.subarray(2 + index * 28);
    const levels = Array.from({ length: list[26]! & 1 ? 1 : 9 }, (_, depth) => takeLevel(depth));
    definitions.push(element('abstractNum', { abstractNumId: list.readUInt32LE() }, levels));
  }

  bytes = file.table('PlfLfo', true);
  const instances = bytes.length > 0 ? bytes.readUInt32LE() : 0;
  at = 4 + instances * 16;
  for (let index = 0; index < instances; index++) {
    const instance = bytes.subarray(4 + index * 16);
    at += 4;
    const overrides = Array.from({ length: instance.readUInt8(12) }, () => {
      const [start, flags] = [bytes.readInt32LE(at), bytes.readUInt8(at + 4)];
      at += 8;
      const level = flags & 0x20 ? [takeLevel(flags & 15)] : [];
      const restart = flags & 0x10 ? [element('startOverride', { val: level[0]?.value('start') ?? start })] : [];
      return element('lvlOverride', { ilvl: flags & 15 }, [...level, ...restart]);
    });
    const definition = element('abstractNumId', { val: instance.readUInt32LE() });
    definitions.push(element('num', { numId: index + 1 }, [definition, ...overrides]));
  }

  const numbering = new Numbering(element('numbering', {}, definitions), new Styles(undefined));
  return (list, level) => {
    const place = element('numPr', {}, [element('numId', { val: list }), element('ilvl', { val: level })]);
    return numbering.next(element('p', {}, [element('pPr', {}, [place])]), []);
  };
}
