import { beforeAll, expect, test } from '@jest/globals';
import photon from '@silvia-odwyer/photon-node';
import { createHash } from 'node:crypto';
import { tempFolder, writeFiles } from '../support/folders.js';
import { u16, u32 } from '../support/legacy-documents.js';
import { connect } from '../support/server.js';

const { PhotonImage } = photon;
let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

function picture(width, height, colourAt) {
  const pixels = new Uint8Array(width * height * 4);
  for (let at = 0; at < width * height; at++) pixels.set(colourAt(at % width, Math.floor(at / width)), at * 4);
  return new PhotonImage(pixels, width, height);
}

function noise(side) {
  const pixels = createHash('shake128', { outputLength: side * side * 4 }).digest();
  return new PhotonImage(pixels, side, side).get_bytes();
}

async function read(bytes) {
  writeFiles(folder, { picture: bytes });
  const { content, text } = await server.call('read_file', { path: 'picture' });
  if (content[0].type !== 'image') return { text };
  const sent = Buffer.from(content[0].data, 'base64');
  const image = PhotonImage.new_from_byteslice(sent);
  const [width, height, pixels] = [image.get_width(), image.get_height(), image.get_raw_pixels()];
  const green = (x, y) => pixels[(y * width + x) * 4 + 1];
  return { sent, text, width, height, green, mimeType: content[0].mimeType };
}

const RED = [255, 0, 0, 255];
const WHITE = [255, 255, 255, 255];

test('a small image comes back as it is', async () => {
  const bytes = picture(3, 2, () => RED).get_bytes_webp();
  expect(await read(bytes)).toMatchObject({ sent: Buffer.from(bytes), mimeType: 'image/webp', text: '' });
});

test('a wide image is scaled down, with white behind what is transparent', async () => {
  const result = await read(picture(4000, 20, (x) => (x < 2000 ? RED : [0, 0, 0, 0])).get_bytes());
  expect(result).toMatchObject({
    width: 2000,
    height: 10,
    mimeType: 'image/png',
    text: expect.stringContaining('4000x20'),
  });
  expect([result.green(0, 0), result.green(1999, 0)]).toEqual([0, 255]);
});

test.each([
  [2, 32, 16, 28, 3],
  [3, 32, 16, 28, 12],
  [4, 32, 16, 3, 12],
  [5, 16, 32, 3, 3],
  [6, 16, 32, 12, 3],
  [7, 16, 32, 12, 28],
  [8, 16, 32, 3, 28],
])('a photo with EXIF orientation %d is turned upright', async (orientation, width, height, x, y) => {
  const jpeg = picture(32, 16, (x, y) => (x < 8 && y < 8 ? RED : WHITE)).get_bytes_jpeg(95);
  const exif = Buffer.from(
    `ffe100224578696600004d4d002a000000080001011200030000000100${`0${orientation}`}000000000000`,
    'hex',
  );
  const result = await read(Buffer.concat([jpeg.subarray(0, 20), exif, jpeg.subarray(20)]));
  expect(result).toMatchObject({ width, height });
  expect(result.green(x, y)).toBeLessThan(60);
});

test('a BMP becomes a PNG, which clients can show', async () => {
  const header = '424d3a0000000000000036000000' + '28000000010000000100000001001800'.padEnd(80, '0');
  const result = await read(Buffer.from(`${header}00c80000`, 'hex'));
  expect([result.mimeType, result.green(0, 0)]).toEqual(['image/png', 200]);
});

test('a copy of a TIFF says that further pages are not shown', async () => {
  // Width, height, bits, compression, colour model, place of the pixels, rows and bytes: one grey pixel.
  const tags = Object.entries({ 256: 1, 257: 1, 258: 8, 259: 1, 262: 1, 273: 8, 278: 1, 279: 1 });
  const page = (next) =>
    Buffer.concat([u16(tags.length), ...tags.flatMap(([tag, value]) => [u16(+tag, 3), u32(1, value)]), u32(next)]);
  const result = await read(Buffer.concat([u16(0x4949, 42), u32(10), u16(200), page(10 + page(0).length), page(0)]));
  expect([result.green(0, 0), result.text]).toEqual([200, expect.stringContaining('further pages')]);
});

test('heavy images share the room of one result', async () => {
  writeFiles(folder, { a: noise(600), b: noise(500), c: noise(400) });
  const { content } = await server.call('read_multiple_files', { paths: ['a', 'b', 'c'] });
  expect(content.map(({ type }) => type)).toEqual(['text', 'image', 'text', 'image', 'text', 'image']);
  expect(JSON.stringify(content).length).toBeLessThan(1_000_000);
});

test('a corrupt image is refused, and the next is read', async () => {
  const bytes = picture(3000, 2, () => RED).get_bytes();
  expect((await read(bytes.subarray(0, 60))).text).toMatch(/corrupt/);
  expect((await read(bytes.subarray(0, 12))).text).toMatch(/corrupt/);
  expect((await read(bytes)).width).toBe(2000);
});

test('too many pixels are refused before they are decoded', async () => {
  const bytes = Buffer.from(picture(1, 1, () => RED).get_bytes());
  for (const at of [16, 20]) bytes.writeUInt32BE(50_000, at);
  expect((await read(bytes)).text).toMatch(/50000x50000, over the limit of 64 megapixels/);
});
