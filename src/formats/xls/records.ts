/** The records of BIFF8 that are read, by their names in Microsoft's specification [MS-XLS]. */
export const RECORD = {
  Formula: 0x06,
  EOF: 0x0a,
  Header: 0x14,
  Footer: 0x15,
  ExternSheet: 0x17,
  Lbl: 0x18,
  Note: 0x1c,
  Date1904: 0x22,
  ExternName: 0x23,
  FilePass: 0x2f,
  Font: 0x31,
  Continue: 0x3c,
  WriteAccess: 0x5c,
  Obj: 0x5d,
  ColInfo: 0x7d,
  BoundSheet8: 0x85,
  MulRk: 0xbd,
  RString: 0xd6,
  XF: 0xe0,
  MergeCells: 0xe5,
  MsoDrawing: 0xec,
  SST: 0xfc,
  LabelSst: 0xfd,
  SupBook: 0x1ae,
  TxO: 0x1b6,
  HLink: 0x1b8,
  Number: 0x203,
  Label: 0x204,
  BoolErr: 0x205,
  String: 0x207,
  Row: 0x208,
  Array: 0x221,
  RK: 0x27e,
  Format: 0x41e,
  ShrFmla: 0x4bc,
  BOF: 0x809,
  SeriesText: 0x100d,
  ObjectLink: 0x1027,
} as const;

const ERRORS = new Map([
  [0x00, '#NULL!'],
  [0x07, '#DIV/0!'],
  [0x0f, '#VALUE!'],
  [0x17, '#REF!'],
  [0x1d, '#NAME?'],
  [0x24, '#NUM!'],
  [0x2a, '#N/A'],
]);

export function errorName(code: number): string {
  return ERRORS.get(code) ?? '#ERROR!';
}

/** Reads a record's fields in order. A long record goes on in `Continue` records, which are its further `blocks`. */
export class RecordReader {
  readonly type: number;
  readonly #blocks: Buffer[];
  #index = 0;
  #offset = 0;

  constructor(type: number, blocks: Buffer[]) {
    this.type = type;
    this.#blocks = blocks;
  }

  /** The first block, for fields at fixed offsets. */
  get data(): Buffer {
    return this.#blocks[0]!;
  }

  get done(): boolean {
    return this.#index === this.#blocks.length - 1 && this.#offset >= this.#blocks[this.#index]!.length;
  }

  u8(): number {
    return this.#field(1).readUInt8(this.#offset - 1);
  }

  u16(): number {
    return this.#field(2).readUInt16LE(this.#offset - 2);
  }

  u32(): number {
    return this.#field(4).readUInt32LE(this.#offset - 4);
  }

  f64(): number {
    return this.#field(8).readDoubleLE(this.#offset - 8);
  }

  bytes(length: number): Buffer {
    return length > 0 ? this.#field(length).subarray(this.#offset - length, this.#offset) : Buffer.alloc(0);
  }

  skip(length: number): this {
    this.#offset += length;
    while (this.#offset > this.#blocks[this.#index]!.length) {
      const beyond = this.#offset - this.#blocks[this.#index]!.length;
      this.nextBlock().#offset = beyond;
    }
    return this;
  }

  nextBlock(): this {
    if (++this.#index >= this.#blocks.length) throw new Error('a record is cut short');
    this.#offset = 0;
    return this;
  }

  /** `length` characters, of two bytes each if `flags` say so. Each further block begins with flags of its own. */
  text(length: number, flags = this.u8()): string {
    let text = '';
    for (;;) {
      const width = flags & 1 ? 2 : 1;
      const room = Math.floor((this.#blocks[this.#index]!.length - this.#offset) / width);
      text += this.bytes(Math.min(length - text.length, room) * width).toString(width === 2 ? 'utf16le' : 'latin1');
      if (text.length === length) return text;
      flags = this.nextBlock().u8();
    }
  }

  /** Moves past a field, which never spans two blocks, and gives the block that holds it. */
  #field(length: number): Buffer {
    if (this.#offset === this.#blocks[this.#index]!.length) this.nextBlock();
    const block = this.#blocks[this.#index]!;
    if ((this.#offset += length) > block.length) throw new Error('a record is cut short');
    return block;
  }
}

/** The records from the `BOF` at `offset` to its `EOF`, with those of any chart inside. */
export function* substream(stream: Buffer, offset: number): Generator<RecordReader> {
  const typeAt = (at: number): number | undefined => (at + 4 <= stream.length ? stream.readUInt16LE(at) : undefined);
  if (typeAt(offset) !== RECORD.BOF) throw new Error('a sheet is not where its list says');
  let depth = 0;
  do {
    const type = typeAt(offset);
    if (type === undefined) throw new Error('it is cut short');
    const blocks: Buffer[] = [];
    do {
      const start = offset + 4;
      offset = start + stream.readUInt16LE(offset + 2);
      blocks.push(stream.subarray(start, offset));
    } while (typeAt(offset) === RECORD.Continue);
    if (type === RECORD.BOF) depth++;
    else if (type === RECORD.EOF) depth--;
    yield new RecordReader(type, blocks);
  } while (depth > 0);
}
