import { beforeAll, describe, expect, test } from '@jest/globals';
import { unzipSync, zipSync } from 'fflate';
import { imageSize } from 'image-size';
import path from 'node:path';
import { deflateSync } from 'node:zlib';
import { docx, paragraph, pdf, xlsx } from '../support/documents.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { fileReader } from '../support/reading.js';
import { connect, nextArguments, withProgress } from '../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

const { read, refusal } = fileReader(() => ({ folder, server }));
const imagesIn = ({ content }) => content.filter(({ type }) => type === 'image');
const callIn = (text) => JSON.parse(/scanned pages, call read_file with (\{.*\})/.exec(text)[1]);

/** A page that one grey picture fills. */
const SCAN = {
  stream: deflateSync('612 0 0 792 0 0 cm BI /W 600 /H 800 /BPC 8 /CS /G ID ' + 'a'.repeat(480_000) + ' EI'),
};

describe('pages', () => {
  const book = pdf(Array.from({ length: 100 }, (_, index) => [`Text ${index + 1}`]));

  test.each([
    ['87', [87]],
    ['3-5', [3, 4, 5]],
    ['99-', [99, 100]],
    ['99-200', [99, 100]],
    ['7, 1–2', [1, 2, 7]],
  ])('%s', async (pages, numbers) => {
    const text = numbers.map((number) => `--- page ${number} of 100 ---\nText ${number}`).join('\n');
    expect(await read('book.pdf', book, { pages })).toBe(text);
  });

  test.each(['0', '5-3', 'iv', '1,,2', '-3'])('%s is refused', async (pages) => {
    expect(await refusal('book.pdf', book, { pages })).toContain('Pages count from 1');
  });

  test('past the end, the error gives their number', async () => {
    expect(await refusal('book.pdf', book, { pages: '101' })).toContain('has 100 pages');
  });

  test('the other pages are not extracted', async () => {
    writeFiles(folder, { 'other.pdf': book });
    const { text, steps } = await withProgress(server.client, 'read_file', { path: 'other.pdf', pages: '87-88' });
    expect(text).toContain('page 87 of 100');
    expect([...new Set(steps.map(({ total }) => total))]).toEqual([2]);
  });

  test('the next part stays within them', async () => {
    const long = pdf(Array.from({ length: 60 }, () => Array(55).fill('Some words on a line of the page')));
    const rest = await server.ok('read_file', nextArguments(await read('long.pdf', long, { pages: '11-45' })));
    expect(rest.match(/page \d+/g).at(-1)).toBe('page 45');
    expect(nextArguments(rest)).toBeUndefined();
  });
});

test.each([
  ['a.txt', 'Text', { pages: '1' }, 'is not read by page'],
  ['a.docx', docx(paragraph('x')), { pages: '1' }, 'is not read by page'],
  ['a.pdf', pdf([['x']]), { sheet: 'S' }, 'is not read by sheet'],
  ['a.txt', 'Text', { entry: 'x' }, 'has no members or attachments'],
  ['a.txt', 'Text', { as: 'image' }, 'cannot be shown as an image'],
  ['a.docx', docx(paragraph('x')), { as: 'image' }, 'cannot be shown as an image'],
  ['a.docx', docx(paragraph('x')), { as: 'source' }, 'has no source text'],
])('an argument that does not apply is not ignored: %s, %#', async (name, bytes, args, cause) => {
  expect(await refusal(name, bytes, args)).toContain(cause);
});

describe('scanned pages', () => {
  const mixed = pdf([['Cover letter'], SCAN, SCAN, ['Typed'], SCAN, SCAN, SCAN]);
  beforeAll(() => writeFiles(folder, { 'scan.pdf': mixed, 'scan.zip': Buffer.from(zipSync({ 'in.pdf': mixed })) }));

  test.each([{ path: 'scan.pdf' }, { path: 'scan.zip', entry: 'in.pdf' }])('of %j come as images', async (args) => {
    const first = await server.call('read_file', args);
    expect(first.text).toMatch(/Cover letter[^]*Typed[^]*\n\[Pages 2-3,5 follow as images\./);
    const sizes = imagesIn(first).map(({ data }) => imageSize(Buffer.from(data, 'base64')));
    expect(sizes).toMatchObject(Array(3).fill({ type: 'jpg', height: 1600 }));
    const rest = await server.call('read_file', callIn(first.text));
    expect([rest.text, imagesIn(rest).length]).toEqual(['[Pages 6-7 of 7.]', 2]);
  });

  test('as text, they are only named', async () => {
    const result = await server.call('read_file', { path: 'scan.pdf', as: 'text' });
    expect(imagesIn(result)).toEqual([]);
    expect(callIn(result.text)).toEqual({ path: 'scan.pdf', pages: '2-3,5-7', as: 'image' });
  });

  test('a part without them has no images', async () => {
    expect((await server.call('read_file', { path: 'scan.pdf', head: 2 })).content).toHaveLength(1);
  });

  test('any page can be seen, and the notes lead through all', async () => {
    const counts = [];
    for (let args = { path: 'scan.pdf', as: 'image' }, result; args; args = nextArguments(result.text)) {
      result = await server.call('read_file', args);
      counts.push(imagesIn(result).length);
    }
    expect(counts).toEqual([3, 3, 1]);
  });

  test('several scans share one result', async () => {
    const result = await server.call('read_multiple_files', { paths: ['scan.pdf', 'scan.pdf'] });
    expect(result.content.map(({ type }) => type)).toEqual(['text', 'image', 'text', 'image']);
    expect(callIn(result.text).pages).toBe('3,5-7');
  });
});

describe('a name that misleads', () => {
  /** As much of a compound file as tells its kind. */
  function compound(stream) {
    const bytes = Buffer.alloc(1024);
    bytes.write('d0cf11e0a1b11ae1', 'hex');
    bytes.write(stream, 640, 'utf16le');
    return bytes;
  }
  const contentTypes = (type) =>
    `<Types><Override PartName="/main.xml" ContentType="application/vnd.openxmlformats-officedocument.${type}.main+xml"/></Types>`;
  const typed = (bytes, type) =>
    Buffer.from(zipSync({ '[Content_Types].xml': Buffer.from(contentTypes(type)), ...unzipSync(bytes) }));

  test.each(['letter', 'letter.xlsx', 'letter.bin'])('%s is read as the DOCX that it is', async (name) => {
    expect(await read(name, typed(docx(paragraph('Dear Ann')), 'wordprocessingml.document'))).toBe('Dear Ann');
  });

  test('a workbook named as a document keeps its sheets', async () => {
    const bytes = typed(xlsx({ Costs: [[41]] }), 'spreadsheetml.sheet');
    expect(await read('costs.docx', bytes, { sheet: 'Costs' })).toContain('41');
  });

  test.each(['a.docx', 'a.xlsx', 'a'])('%s with a password is called encrypted', async (name) => {
    expect(await refusal(name, compound('EncryptedPackage'))).toMatch(/is encrypted\. .* without a password/);
  });
});

test.each([
  ['shop.db', 'SQLite format 3\0', /SQLite database: query_files/],
  ['a.parquet', 'PAR1\0', /Parquet table: query_files/],
  ['a.7z', '7z\xbc\xaf\x27\x1c\0', /7z-compressed\)\. The user must unpack it/],
  ['a.heic', '\0\0\0\x18ftypheic\0\0\0\0', /image\/heic\)\. .*convert it to PNG or JPEG/],
  ['a.numbers', 'PK\x03\x04\0', /Apple Numbers workbook\)\. The user must export it/],
])('%s says what it is, and what can be done', async (name, start, advice) => {
  expect(await read(name, Buffer.from(start.padEnd(600, '\0'), 'latin1'))).toMatch(advice);
});

test('text in another encoding gets the usual ones by language, and no guess', async () => {
  const bytes = Buffer.from('8d878c762c35303030', 'hex');
  expect(await refusal('a.csv', bytes)).toMatch(
    /Line 1 .* not valid utf-8[^]*Western European.*shift_jis \(Japanese\)/,
  );
  expect(await read('a.csv', bytes, { encoding: 'shift_jis' })).toBe('合計,5000');
});

test("documents and images are read where process.execPath is not Node, as in Claude Desktop's bundle", async () => {
  const bmp =
    '424d3a0000000000000036000000280000000100000001000000010018000000000004000000' + '00'.repeat(16) + '0000ff00';
  const files = { 'a.docx': docx(paragraph('Hello')), 'a.pdf': pdf([['One'], SCAN]), 'a.bmp': Buffer.from(bmp, 'hex') };
  const own = tempFolder({ ...files, 'break.cjs': "process.execPath = '/no/such/program';" });
  const bundled = await connect([own], {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(path.join(own, 'break.cjs'))}` },
  });
  const result = await bundled.call('read_multiple_files', { paths: Object.keys(files) });
  expect(result.text).toMatch(/Hello\n[^]*One\n/);
  expect(imagesIn(result).map(({ mimeType }) => mimeType)).toEqual(['image/jpeg', 'image/png']);
});
