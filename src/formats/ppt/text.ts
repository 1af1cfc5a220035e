import { bracket, headingLabel, type Mark } from '../office/marks.js';
import { formatNumeralLike } from '../office/numerals.js';
import { inUnicode } from '../office/symbols.js';
import type { RunFormat, TextBuilder } from '../text-builder.js';
import type { Presentation } from './presentation.js';
import { child, TYPE, type PptRecord } from './records.js';
import { readAutoNumbers, readStyles, type AutoNumber, type TextStyles } from './text-styles.js';

/** Fields whose text is not stored with the shape, by record type. */
const FIELDS: Record<number, string> = {
  0xff7: 'date',
  0xff8: 'date',
  0xff9: 'header',
  0xffa: 'footer',
  0x1015: 'date',
};
/** The types of text that are titles. */
const TITLES = [0, 6];
/** The types of text whose paragraphs have bullets unless they say otherwise. */
const BODIES = [1, 7, 8];

export interface TextContext extends Pick<Presentation, 'fonts' | 'links'> {
  /** Empty outside a slide. */
  slideNumber: string;
}

/** What stands at one position of the text, by which all other records refer to it. */
interface Character extends RunFormat {
  text: string;
  autoNumber?: AutoNumber;
}

/** Writes one shape's text. `records` hold its characters, their styles, and its fields and links. */
export function writeText(out: TextBuilder, records: PptRecord[], context: TextContext): void {
  const find = (wanted: number): Buffer | undefined => records.find(({ type }) => type === wanted)?.body;
  const stored = find(TYPE.utf16Text)?.toString('utf16le') ?? find(TYPE.latin1Text)?.toString('latin1') ?? '';
  const characters = stored.split('').map((text): Character => ({ text }));
  const { paragraphs, runs } = readStyles(find(TYPE.textStyles) ?? Buffer.of(), characters.length);
  applyRuns(characters, runs, readAutoNumbers(find(TYPE.numbering) ?? Buffer.of()), context);
  applyFieldsAndLinks(characters, records, context);

  const nextLabel = labeller(find(TYPE.textHeader)?.readUInt32LE() ?? -1, paragraphs);
  for (const [at, character] of characters.entries()) {
    const { text, autoNumber } = character;
    if (text === '\r') {
      out.endParagraph();
      continue;
    }
    if (at === 0 || characters[at - 1]!.text === '\r') out.label = nextLabel(at, autoNumber);
    out.write(text === '\v' ? '\n' : text, character);
  }
  out.endParagraph();
  out.label = '';
}

function applyRuns(
  characters: Character[],
  runs: TextStyles['runs'],
  autoNumbers: (AutoNumber | undefined)[],
  { fonts }: TextContext,
): void {
  for (const { start, end, font, position, autoNumber } of runs) {
    for (const character of characters.slice(start, end)) {
      character.text = inUnicode(character.text, fonts[font]);
      character.script = position > 0 ? 'raised' : position < 0 ? 'lowered' : undefined;
      character.autoNumber = autoNumbers[autoNumber];
    }
  }
}

/** A field takes the place of one character. A link's range follows the record that names the link. */
function applyFieldsAndLinks(characters: Character[], records: PptRecord[], { slideNumber, links }: TextContext): void {
  let link: Mark | undefined;
  for (const record of records) {
    const { type, body } = record;
    const field = type === TYPE.slideNumberField ? slideNumber : FIELDS[type] && bracket(FIELDS[type]);
    if (field !== undefined) {
      const character = characters[body.readUInt32LE()];
      if (character) character.text = field;
    } else if (type === TYPE.link) link = links.get(child(record, TYPE.linkAtom)?.body.readUInt32LE(4) ?? 0);
    else if (type === TYPE.linkRange) {
      for (const character of characters.slice(body.readUInt32LE(), body.readUInt32LE(4))) character.link = link;
    }
  }
}

/** Returns a function that counts the paragraph at a position, and gives its label. Positions must ascend. */
function labeller(textType: number, paragraphs: TextStyles['paragraphs']): (at: number, auto?: AutoNumber) => string {
  /** By depth. */
  const counts: (AutoNumber & { last: number })[] = [];
  let index = 0;
  return (at, auto) => {
    if (TITLES.includes(textType)) return headingLabel(1);
    while (index < paragraphs.length - 1 && paragraphs[index]!.end <= at) index++;
    const { depth = 0, hasBullet = BODIES.includes(textType) } = paragraphs[index] ?? {};
    const previous = counts[depth];
    counts.length = depth;
    if (!hasBullet) return '';
    if (!auto) return `${'  '.repeat(depth)}- `;
    const last = previous?.scheme === auto.scheme && previous.start === auto.start ? previous.last + 1 : auto.start;
    counts[depth] = { ...auto, last };
    return `${auto.scheme.replace(/\w/, (one) => formatNumeralLike(last, one))} `;
  };
}
