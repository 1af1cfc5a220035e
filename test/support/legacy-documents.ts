import CFB from 'cfb';

const integers =
  (size) =>
  (...values) =>
    Buffer.concat(values.map((value) => Buffer.from(Uint32Array.of(value).buffer).subarray(0, size)));
export const [u8, u16, u32] = [1, 2, 4].map(integers);
export const utf16 = (text) => Buffer.from(text, 'utf16le');
const join = (...pieces) => Buffer.concat(pieces);

export function compoundFile(streams) {
  const container = CFB.utils.cfb_new();
  for (const [name, bytes] of Object.entries(streams)) CFB.utils.cfb_add(container, `/${name}`, bytes);
  return Buffer.from(CFB.write(container, { type: 'buffer' }));
}

/** A Word 97 file. Each run is its text, or `[text, character sprms, paragraph sprms]`. */
export function doc(runs, { flags = 0, version = 0xc1, author = 'Ann' } = {}) {
  const all = runs.map((run) => (Array.isArray(run) ? run : [run]));
  const [TEXT, CHARACTERS, PARAGRAPHS] = [2048, 2, 3];
  const text = all.map(([text]) => text).join('');
  const main = join(Buffer.alloc(TEXT), utf16(text));
  const offsets = all.reduce((list, [text]) => [...list, list.at(-1) + text.length * 2], [TEXT]);
  const writePage = (number, entryBytes, encode) => {
    const page = main.subarray(number * 512);
    u32(...offsets).copy(page);
    page[511] = all.length;
    let at = 510;
    for (const [index, bytes] of all.map(encode).entries()) {
      bytes.copy(page, (at = (at - bytes.length) & ~1));
      page[offsets.length * 4 + index * entryBytes] = at / 2;
    }
    return u32(TEXT, offsets.at(-1), number);
  };
  const tables = {
    12: writePage(CHARACTERS, 1, ([, sprms = u8()]) => join(u8(sprms.length), sprms)),
    13: writePage(PARAGRAPHS, 13, ([, , sprms = u8()]) => join(u8((sprms.length + 4) >> 1), u16(0), sprms, u8(0))),
    33: join(u8(2), u32(16, 0, text.length), u16(0), u32(TEXT), u16(0)),
    51: join(u16(0xffff, 1, 0, author.length), utf16(author)),
  };
  u16(0xa5ec, version, 0, 0, 0, flags).copy(main);
  u32(text.length).copy(main, 76);
  let at = 0;
  for (const [index, { length }] of Object.entries(tables))
    u32((at += length) - length, length).copy(main, 154 + index * 8);
  return compoundFile({ WordDocument: main, '0Table': join(...Object.values(tables)) });
}

const record = (head, type, ...body) => join(u16(head, type), u32(join(...body).length), ...body);
const atom = (type, ...body) => record(0, type, ...body);
const container = (type, ...body) => record(15, type, ...body);

/** Each cell is its text, and its left, top, right and bottom. */
function tableGroup(cells) {
  const isTable = record(1 << 4, 0xf122, u16(0x39f), u32(1));
  const shapes = cells.map(([text, edges]) =>
    container(0xf004, atom(0xf00f, u32(...edges)), container(0xf00d, atom(0xfa0, utf16(text)))),
  );
  return container(0xf003, container(0xf004, isTable), ...shapes);
}

/** A PowerPoint 97 file. A slide has `text`, and may have `hidden`, a `table`, or `raised`: how many last characters are. */
export function ppt(slides, { encrypted = false } = {}) {
  const list = container(0xff0, ...slides.map((_, index) => atom(0x3f3, u32(index + 2, 0, 0, index + 256, 0))));
  const objects = [
    container(0x3e8, list),
    ...slides.map(({ text, hidden, table, raised = 0 }) => {
      const styles = join(u32(text.length + 1), u16(0), u32(0, text.length - raised, 0, raised + 1, 0x80000), u16(30));
      const box = container(0xf00d, atom(0xf9f, u32(4)), atom(0xfa0, utf16(text)), atom(0xfa1, styles));
      const shapes = [container(0xf004, box), ...(table ? [tableGroup(table)] : [])];
      return container(0x3ee, atom(0x3f9, u32(0, 0), u16(0, hidden ? 4 : 0), u32(0)), ...shapes);
    }),
  ];
  const offsets = objects.reduce((list, { length }) => [...list, list.at(-1) + length], [0]);
  const directoryAt = offsets.pop();
  const directory = atom(0x1772, u32((objects.length << 20) | 1, ...offsets));
  return compoundFile({
    'PowerPoint Document': join(...objects, directory, atom(0xff5, u32(0, 0, 0, directoryAt, 1))),
    'Current User': atom(0xff6, u32(20, encrypted ? 0xf3d1c4df : 0xe391c05f, directoryAt + directory.length)),
  });
}
