import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { partitionPoint } from '../binary-search.js';
import { CompoundFile } from '../compound-file.js';
import { encryptedError, type InputFile } from '../format.js';
import { decodeCodePage } from '../text/code-page.js';
import { propertiesIn, SPRM, type Properties } from './properties.js';
import { plcEntries, sized, type Range } from './structures.js';

/** Byte offsets in the FIB, the file's header. All names and layouts are those of Microsoft's specification [MS-DOC]. */
const FIB = { version: 2, flags: 10, storyLengths: 76, tables: 154 };
const FIB_FLAG = { encrypted: 0x100, secondTableStream: 0x200 };
/** Places in the FIB's list of tables. */
// prettier-ignore
const TABLES = {
  Stshf: 1, PlcffndRef: 2, PlcffndTxt: 3, PlcfandRef: 4, PlcfandTxt: 5, PlcfHdd: 11, PlcfBteChpx: 12, PlcfBtePapx: 13,
  SttbfFfn: 15, Clx: 33, GrpXstAtnOwners: 36, PlcfendRef: 46, PlcfendTxt: 47, SttbfRMark: 51, PlfLst: 73, PlfLfo: 74,
};
/** The stories follow each other in this order in one run of character positions. */
const STORIES = ['body', 'footnotes', 'headers', 'macros', 'comments', 'endnotes', 'boxes', 'headerBoxes'] as const;
const WORD_97 = 0xc0;
const PAGE_BYTES = 512;
const NONE = Buffer.alloc(0);

export type TableName = keyof typeof TABLES;
export type StoryName = (typeof STORIES)[number];
/** Text that has one format. */
export interface Run {
  text: string;
  position: number;
  character: Properties;
  paragraph: Properties;
  style: number;
}

/** A range of file offsets. */
type Formatted = Range & { properties: Properties; style?: number };
/** A range of character positions, whose text is stored from `offset` on. */
type Piece = Range & { offset: number; bytesEach: number; properties?: Properties };

/** The structures of a Word 97-2003 file. */
export class WordFile {
  /** The stream that holds pictures and form fields. */
  readonly data: Buffer;
  readonly #main: Buffer;
  readonly #tables: Buffer;
  readonly #pieces: Piece[];
  readonly #characters: Formatted[];
  readonly #paragraphs: Formatted[];

  constructor({ bytes, shown }: InputFile) {
    const file = new CompoundFile(bytes);
    this.#main = file.stream('WordDocument');
    const flags = this.#main.readUInt16LE(FIB.flags);
    if (this.#main.readUInt16LE(FIB.version) < WORD_97) {
      throw new ToolError('unsupported', `${quote(shown)} is from Word 95 or older.`, 'The user must save it as DOCX.');
    }
    if (flags & FIB_FLAG.encrypted) throw encryptedError(shown);
    this.#tables = file.stream(flags & FIB_FLAG.secondTableStream ? '1Table' : '0Table');
    this.data = file.has('Data') ? file.stream('Data') : NONE;
    this.#pieces = this.#readPieces();
    this.#characters = this.#readFormatting('PlcfBteChpx', 1, (chpx) => ({
      properties: propertiesIn(chpx.subarray(1, 1 + chpx[0]!)),
    }));
    this.#paragraphs = this.#readFormatting('PlcfBtePapx', 13, (papx) => this.#readPapx(papx));
  }

  /** With `toEnd`, also what follows the table: the levels of lists lie past its stated size. */
  table(name: TableName, toEnd = false): Buffer {
    const at = FIB.tables + TABLES[name] * 8;
    const [start, length] = [this.#main.readUInt32LE(at), this.#main.readUInt32LE(at + 4)];
    return length ? this.#tables.subarray(start, toEnd ? undefined : start + length) : NONE;
  }

  story(name: StoryName): Range {
    let [start, end] = [0, 0];
    for (let index = 0; index <= STORIES.indexOf(name); index++) {
      [start, end] = [end, end + this.#main.readUInt32LE(FIB.storyLengths + index * 4)];
    }
    return { start, end };
  }

  *runs({ start, end }: Range): Generator<Run> {
    for (let position = start; position < end;) {
      const piece = rangeAt(this.#pieces, position);
      if (!piece) throw new Error('some of its text is missing');
      const { bytesEach, properties: changes = [] } = piece;
      const offset = piece.offset + (position - piece.start) * bytesEach;
      const [character, paragraph] = [rangeAt(this.#characters, offset), rangeAt(this.#paragraphs, offset)];
      const sameFormat = Math.min(character?.end ?? Infinity, paragraph?.end ?? Infinity) - offset;
      const length = Math.min(Math.min(end, piece.end) - position, Math.ceil(sameFormat / bytesEach));
      const bytes = this.#main.subarray(offset, offset + length * bytesEach);
      if (bytes.length < length * bytesEach) throw new Error('some of its text is missing');
      yield {
        text: bytesEach === 2 ? bytes.toString('utf16le') : decodeCodePage(bytes, 1252),
        position,
        character: new Map([...(character?.properties ?? []), ...changes]),
        paragraph: new Map([...(paragraph?.properties ?? []), ...changes]),
        style: paragraph?.style ?? 0,
      };
      position += length;
    }
  }

  /** The piece table, which says where in the file each stretch of text lies. */
  #readPieces(): Piece[] {
    const clx = this.table('Clx');
    const changes: Properties[] = [];
    let at = 0;
    // Changes of formatting come first, each tagged with a 1. The PLC follows a tag and a size.
    for (; clx[at] === 1; at += 3 + clx.readUInt16LE(at + 1)) changes.push(propertiesIn(sized(clx, at + 1)));
    return plcEntries(clx.subarray(at + 5), 8).map(({ start, end, data }) => {
      const [place, change] = [data.readUInt32LE(2), data.readUInt16LE(6)];
      const properties = change & 1 ? changes[change >> 1] : undefined;
      const isCompressed = place & 0x40000000;
      const offset = (place & 0x3fffffff) >> (isCompressed ? 1 : 0);
      return { start, end, properties, offset, bytesEach: isCompressed ? 1 : 2 };
    });
  }

  /**
   * The formatting of characters or of paragraphs, by ranges of file offsets. The table lists pages. Each is a PLC whose
   * entries begin with the place of their formatting in the page, in 16-bit words, and its last byte counts them.
   */
  #readFormatting(
    name: TableName,
    entryBytes: number,
    read: (bytes: Buffer) => Omit<Formatted, keyof Range>,
  ): Formatted[] {
    return plcEntries(this.table(name), 4).flatMap(({ data }) => {
      const page = this.#main.subarray((data.readUInt32LE() & 0x3fffff) * PAGE_BYTES);
      const entries = plcEntries(page.subarray(0, 4 + page.readUInt8(PAGE_BYTES - 1) * (4 + entryBytes)), entryBytes);
      return entries.map(({ start, end, data: [word] }) => ({
        start,
        end,
        ...(word ? read(page.subarray(word * 2)) : { properties: propertiesIn(NONE) }),
      }));
    });
  }

  /** A PAPX is a paragraph's style and properties. Those that do not fit on a page are in the `data` stream. */
  #readPapx(bytes: Buffer): Omit<Formatted, keyof Range> {
    const papx = bytes[0] ? bytes.subarray(1, bytes[0] * 2) : bytes.subarray(2, 2 + bytes[1]! * 2);
    const properties = propertiesIn(papx.subarray(2));
    const elsewhere = properties.get(SPRM.storedElsewhere)?.readUInt32LE();
    return {
      style: papx.length > 1 ? papx.readUInt16LE() : 0,
      properties: elsewhere === undefined ? properties : propertiesIn(sized(this.data, elsewhere)),
    };
  }
}

function rangeAt<T extends Range>(ranges: T[], position: number): T | undefined {
  const range = ranges[partitionPoint(ranges, ({ end }) => end <= position)];
  return range && range.start <= position ? range : undefined;
}
