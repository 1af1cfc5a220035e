import { readNumbering, readStyles, type Numbering } from './text-styles.js';
import { CompoundFile } from '../compound-file.js';
import { encryptedError, selectPages, type DocumentPart, type InputFile, type PartOptions } from '../format.js';
import { NUMBER_FORMATS } from '../html.js';
import { bracket, linkTo, oneLine, type Mark } from '../office/marks.js';
import { formatNumeral } from '../office/numerals.js';
import { inUnicode } from '../office/symbols.js';
import { commentMark, TextBuilder, type RunFormat } from '../text-builder.js';

/** Record types, from [MS-PPT] and [MS-ODRAW]. */
// prettier-ignore
const TYPE = {
  slideAtom: 0x3ef, slidePersist: 0x3f3, slideShowInfo: 0x3f9, objectReference: 0xbc1,
  outlineReference: 0xf9e, textHeader: 0xf9f, utf16Text: 0xfa0, textStyles: 0xfa1, latin1Text: 0xfa8, fontEntity: 0xfb7,
  string: 0xfba, hyperlinkAtom: 0xfd3, hyperlink: 0xfd7, slideNumberField: 0xfd8, linkRange: 0xfdf, slideList: 0xff0,
  link: 0xff2, linkAtom: 0xff3, tagData: 0x138b, comment: 0x2ee0, group: 0xf003, shape: 0xf004, options: 0xf00b,
  placeholder: 0xbc3, numbering: 0xfac, outlineNumbering: 0xfae, footers: 0xfd9,
  textBox: 0xf00d, childAnchor: 0xf00f, moreOptions: 0xf122,
};
const SHAPE_OPTION = { wordArt: 0xc0, picture: 0x104, description: 0x381, table: 0x39f };
const ENCRYPTED = 0xf3d1c4df;
const LIST = { slides: 0, masters: 1, notes: 2 };
/** Fields whose text is not stored with the shape, by record type. */
const FIELDS: Record<number, string> = {
  0xff7: 'date',
  0xff8: 'date',
  0xff9: 'header',
  0xffa: 'footer',
  0x1015: 'date',
};
/** Text types: titles, and bodies, whose paragraphs have bullets unless they say otherwise. */
const [TITLES, BODIES] = [
  [0, 6],
  [1, 7, 8],
];

interface PptRecord {
  type: number;
  instance: number;
  body: Buffer;
  isContainer: boolean;
}

/** An entry of the list of slides or notes, with the text of its placeholders. */
interface Page {
  record?: PptRecord;
  id: number;
  outline: PptRecord[][];
}

interface Context {
  outline: PptRecord[][];
  /** Empty on a page of notes. */
  slideNumber: string;
  fonts: string[];
  links: Map<number, Mark | undefined>;
}

export function* readParts({ bytes, shown }: InputFile, { pages }: PartOptions): Generator<DocumentPart> {
  const file = new CompoundFile(bytes);
  const user = file.stream('Current User');
  if (user.readUInt32LE(12) === ENCRYPTED) throw encryptedError(shown);
  const { document, objects } = currentObjects(file.stream('PowerPoint Document'), user.readUInt32LE(16));
  const [slides, notes] = [pagesIn(document, LIST.slides, objects), pagesIn(document, LIST.notes, objects)];
  const notesById = new Map(notes.map((page) => [page.id, page]));
  const fonts = findAll(document, TYPE.fontEntity).map(({ body }) => body.toString('utf16le', 0, 64).split('\0')[0]!);
  const links: Context['links'] = new Map();
  for (const link of findAll(document, TYPE.hyperlink)) {
    const address = stringIn(link, 1);
    if (address) links.set(child(link, TYPE.hyperlinkAtom)?.body.readUInt32LE() ?? 0, linkTo(address));
  }

  for (const number of selectPages(pages, slides.length, shown, 'slide')) {
    const textOf = ({ record, outline }: Page, slideNumber = ''): string => {
      const out = new TextBuilder();
      if (!record) throw new Error(`its slide ${number} is missing`);
      writeShapes(out, record, { outline, slideNumber, fonts, links });
      for (const comment of findAll(record, TYPE.comment)) {
        out.write(commentMark(stringIn(comment, 1), stringIn(comment, 0)));
      }
      return out.finish();
    };
    const slide = slides[number - 1]!;
    const text = textOf(slide, String(number));
    const notesPage = notesById.get(child(slide.record!, TYPE.slideAtom)?.body.readUInt32LE(16) ?? 0);
    const spoken = notesPage && textOf(notesPage);
    yield {
      location: { unit: 'slide', number, total: slides.length },
      text: [text, ...footersOf(slide.record!), spoken && bracket('notes', spoken)].filter(Boolean).join('\n'),
      hidden: ((child(slide.record!, TYPE.slideShowInfo)?.body.readUInt16LE(10) ?? 0) & 4) !== 0,
    };
  }

  const repeated = new TextBuilder();
  for (const { record } of pagesIn(document, LIST.masters, objects)) {
    for (const shape of record ? findAll(record, TYPE.shape) : []) {
      const isFixedText = child(shape, TYPE.textBox) && findAll(shape, TYPE.placeholder).length === 0;
      if (isFixedText) writeShape(repeated, shape, { outline: [], slideNumber: '', fonts, links });
    }
  }
  const text = [...new Set([...repeated.finish().split('\n'), ...footersOf(document)])].filter(Boolean).join('\n');
  if (text && !pages) yield { location: { unit: 'section', name: 'slide masters' }, text };
}

function footersOf(record: PptRecord): string[] {
  const footers = children(record).filter(({ type }) => type === TYPE.footers);
  return footers.flatMap((footer) =>
    ['date', 'header', 'footer'].flatMap((kind, index) => {
      const text = stringIn(footer, index);
      return text ? bracket(kind, text) : [];
    }),
  );
}

/** A save may only append to the file. The chain of edits, newest first, says which copy of each object is current. */
function currentObjects(stream: Buffer, newest: number): { document: PptRecord; objects: Map<number, PptRecord> } {
  const objects = new Map<number, PptRecord>();
  for (let at = newest, previous = Infinity; at > 0 && at < previous;) {
    const edit = recordAt(stream, at).body;
    const { body } = recordAt(stream, edit.readUInt32LE(12));
    for (let offset = 0; offset < body.length; offset += 4) {
      const entry = body.readUInt32LE(offset);
      for (let id = entry & 0xfffff, left = entry >>> 20; left > 0; id++, left--) {
        const place = body.readUInt32LE((offset += 4));
        if (!objects.has(id) && place + 8 <= stream.length) objects.set(id, recordAt(stream, place));
      }
    }
    [previous, at] = [at, edit.readUInt32LE(8)];
  }
  const document = objects.get(recordAt(stream, newest).body.readUInt32LE(16));
  if (!document) throw new Error('it holds no presentation');
  return { document, objects };
}

function pagesIn(document: PptRecord, instance: number, objects: Map<number, PptRecord>): Page[] {
  const list = children(document).find((record) => record.type === TYPE.slideList && record.instance === instance);
  const pages: Page[] = [];
  for (const record of list ? children(list) : []) {
    const { type, body } = record;
    if (type === TYPE.slidePersist) {
      pages.push({ record: objects.get(body.readUInt32LE()), id: body.readUInt32LE(12), outline: [] });
    } else if (type === TYPE.textHeader) pages.at(-1)?.outline.push([record]);
    else pages.at(-1)?.outline.at(-1)?.push(record);
  }
  // Each atom of numbering follows one that names its slide and its placeholder.
  const byId = new Map(pages.map((page) => [page.id, page]));
  const entries = findAll(document, TYPE.outlineNumbering).flatMap(children);
  for (const [index, { type, instance, body }] of entries.entries()) {
    if (type !== TYPE.numbering)
      byId.get(body.readUInt32LE())?.outline[instance]?.push(...entries.slice(index + 1, index + 2));
  }
  return pages;
}

function writeShapes(out: TextBuilder, record: PptRecord, context: Context): void {
  const inner = record.isContainer ? children(record) : [];
  if (record.type === TYPE.shape) writeShape(out, record, context);
  else if (record.type === TYPE.group && inner[0] && optionsOf(inner[0]).get(SHAPE_OPTION.table)?.value) {
    writeTable(out, inner.slice(1), context);
  } else for (const each of inner) writeShapes(out, each, context);
}

function writeShape(out: TextBuilder, shape: PptRecord, context: Context): void {
  const options = optionsOf(shape);
  const description = oneLine(options.get(SHAPE_OPTION.description)?.text ?? '');
  if (findAll(shape, TYPE.objectReference).length > 0) out.write(bracket('embedded object', description));
  else if (options.has(SHAPE_OPTION.picture)) out.write(bracket('image', description));
  out.write(options.get(SHAPE_OPTION.wordArt)?.text ?? '');
  const box = child(shape, TYPE.textBox);
  const index = box && child(box, TYPE.outlineReference)?.body.readUInt32LE();
  const records = index === undefined ? box && children(box) : context.outline[index];
  if (records) writeText(out, [...records, ...findAll(shape, TYPE.numbering)], context);
  out.endParagraph();
}

/** A table is a group of shapes, whose positions give their rows and columns. Its borders have no area. */
function writeTable(out: TextBuilder, shapes: PptRecord[], context: Context): void {
  const rows = new Map<number, { left: number; shape: PptRecord }[]>();
  for (const shape of shapes) {
    const anchor = child(shape, TYPE.childAnchor)?.body;
    const [left = 0, top = 0, right, bottom] = [0, 4, 8, 12].map((at) => anchor?.readInt32LE(at));
    if (!child(shape, TYPE.textBox) && (left === right || top === bottom)) continue;
    if (!rows.has(top)) rows.set(top, []);
    rows.get(top)!.push({ left, shape });
  }
  out.setTableDepth(1);
  for (const [, cells] of [...rows].sort(([a], [b]) => a - b)) {
    for (const { shape } of cells.sort((a, b) => a.left - b.left)) {
      writeShape(out, shape, context);
      out.endCell();
    }
    // Positions are in 576ths of an inch.
    out.endRow(cells.map(({ left }) => left * 2.5));
  }
  out.setTableDepth(0);
}

function writeText(out: TextBuilder, records: PptRecord[], { slideNumber, fonts, links }: Context): void {
  const find = (wanted: number): Buffer | undefined => records.find(({ type }) => type === wanted)?.body;
  const characters = (
    find(TYPE.utf16Text)?.toString('utf16le') ??
    find(TYPE.latin1Text)?.toString('latin1') ??
    ''
  ).split('');
  const formats: RunFormat[] = [];
  const { paragraphs, runs } = readStyles(find(TYPE.textStyles) ?? Buffer.of(), characters.length);
  const schemes = readNumbering(find(TYPE.numbering) ?? Buffer.of());
  const numberings: (Numbering | undefined)[] = [];
  for (const { start, end, font, position, numbering } of runs) {
    numberings.length = end;
    numberings.fill(schemes[numbering], start);
    for (let at = start; at < end; at++) {
      characters[at] = inUnicode(characters[at]!, fonts[font]);
      formats[at] = { script: position > 0 ? 'raised' : position < 0 ? 'lowered' : undefined };
    }
  }
  let link: Mark | undefined;
  for (const record of records) {
    const { type, body } = record;
    const field = type === TYPE.slideNumberField ? slideNumber : FIELDS[type] && bracket(FIELDS[type]);
    if (field !== undefined && characters[body.readUInt32LE()]) characters[body.readUInt32LE()] = field;
    else if (type === TYPE.link) link = links.get(child(record, TYPE.linkAtom)?.body.readUInt32LE(4) ?? 0);
    else if (type === TYPE.linkRange) {
      const end = Math.min(body.readUInt32LE(4), characters.length);
      for (let at = body.readUInt32LE(); at < end; at++) formats[at] = { ...formats[at], link };
    }
  }
  const kind = find(TYPE.textHeader)?.readUInt32LE() ?? -1;
  const counts: (Numbering & { last: number })[] = [];
  const labelAt = (at: number): string => {
    while (paragraphs.length > 1 && paragraphs[0]!.end <= at) paragraphs.shift();
    const { depth = 0, hasBullet = BODIES.includes(kind) } = paragraphs[0] ?? {};
    const [numbering, previous] = [hasBullet && numberings[at], counts[depth]];
    counts.length = depth;
    if (TITLES.includes(kind)) return '# ';
    if (!numbering) return hasBullet ? `${'  '.repeat(depth)}- ` : '';
    const continues = previous?.scheme === numbering.scheme && previous.start === numbering.start;
    const { last } = (counts[depth] = { ...numbering, last: continues ? previous.last + 1 : numbering.start });
    return `${numbering.scheme.replace(/\w/, (style) => formatNumeral(last, NUMBER_FORMATS.get(style) ?? 'decimal'))} `;
  };
  for (const [at, character] of characters.entries()) {
    if ((at === 0 || characters[at - 1] === '\r') && character !== '\r') out.label = labelAt(at);
    if (character === '\r') out.endParagraph();
    else out.write(character === '\v' ? '\n' : character, formats[at]);
  }
  out.endParagraph();
  out.label = '';
}

/** A shape's options by their number. The data of long ones follows the list. */
function optionsOf(shape: PptRecord): Map<number, { value: number; text?: string }> {
  const options = new Map<number, { value: number; text?: string }>();
  for (const { type, instance: count, body } of children(shape)) {
    if (type !== TYPE.options && type !== TYPE.moreOptions) continue;
    for (let index = 0, data = count * 6; index < count; index++) {
      const [id, value] = [body.readUInt16LE(index * 6), body.readUInt32LE(index * 6 + 2)];
      const text = id & 0x8000 ? body.toString('utf16le', data, (data += value)).split('\0')[0] : undefined;
      options.set(id & 0x3fff, { value, text });
    }
  }
  return options;
}

function recordAt(bytes: Buffer, at: number): PptRecord {
  const [head, type] = [bytes.readUInt16LE(at), bytes.readUInt16LE(at + 2)];
  const body = bytes.subarray(at + 8, at + 8 + bytes.readUInt32LE(at + 4));
  return { type, instance: head >> 4, body, isContainer: (head & 15) === 15 || type === TYPE.tagData };
}

function children({ body }: PptRecord): PptRecord[] {
  const records: PptRecord[] = [];
  for (let at = 0; at + 8 <= body.length; at += 8 + records.at(-1)!.body.length) records.push(recordAt(body, at));
  return records;
}

function child(parent: PptRecord, wanted: number): PptRecord | undefined {
  return children(parent).find(({ type }) => type === wanted);
}

function findAll(record: PptRecord, wanted: number): PptRecord[] {
  if (record.type === wanted) return [record];
  return record.isContainer ? children(record).flatMap((each) => findAll(each, wanted)) : [];
}

function stringIn(parent: PptRecord, wanted: number): string | undefined {
  const found = children(parent).find(({ type, instance }) => type === TYPE.string && instance === wanted);
  return found?.body.toString('utf16le').replaceAll('\r', '\n');
}
