import { beforeAll, describe, expect, test } from '@jest/globals';
import { readFileSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { deflateSync } from 'node:zlib';
import { docx, paragraph, pdf, xlsx } from '../support/documents.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { fileReader } from '../support/reading.js';
import { connect } from '../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

const { read, refusal } = fileReader(() => ({ folder, server }));

test.each([
  [
    'report.docx',
    /^# Quarterly report\nGrüße 😀 & 日本語 a link <https:\/\/example.org\/x>\n[^]*\nb\. Sub b\n2\. Two\n- dot\n1\. Again\n/,
  ],
  [
    'formulas.xlsx',
    /2: sum,0\.3,#DIV\/0!\n3: text,ab\n4: pct,12\.5%,\$1234\.5\n5: time,13:45:10,36:30:00\n6: date,2024-02-29,2024-02-29 23:59:59$/,
  ],
])('%s, saved by LibreOffice, is read', async (name, text) => {
  expect(await read(name, readFileSync(new URL(`samples/${name}`, import.meta.url)))).toMatch(text);
});

describe('PDF', () => {
  test('each page comes under its number, whatever the file is named', async () => {
    expect(await read('report', pdf([['One', 'Two'], [], ['Three']]))).toBe(
      '--- page 1 of 3 ---\nOne\nTwo\n--- page 2 of 3: blank ---\n\n--- page 3 of 3 ---\nThree',
    );
  });

  test('the server answers during an extraction, and a cancel frees its process', async () => {
    writeFiles(folder, { 'long.pdf': pdf(Array(20_000).fill(Array(60).fill('Some words on a line'))) });
    // As many as can run at once, each far longer than this test may take.
    const cancelled = [1, 2].map(async () => {
      const cancel = new AbortController();
      const onprogress = ({ total }) => total && server.client.ping().then(() => cancel.abort());
      await expect(
        server.call('read_file', { path: 'long.pdf' }, { signal: cancel.signal, onprogress }),
      ).rejects.toThrow(/abort/i);
    });
    await Promise.all(cancelled);
    expect(await read('a.pdf', pdf([['Next']]))).toMatch(/Next$/);
  });
});

describe('a bad Office file gets an error that names the cause', () => {
  /** With another size for the main part in the archive's directory. */
  function declaring(size) {
    const bytes = docx(paragraph('x'.repeat(100_000)));
    bytes.writeUInt32LE(size, bytes.lastIndexOf('word/main.xml') - 22);
    return bytes;
  }
  const flipped = Buffer.from(docx(paragraph('Pay 500'), {}, 0).toString('latin1').replace('500', '900'), 'latin1');

  test.each([
    ['cut short', docx(paragraph('x')).subarray(0, 200), /corrupt/],
    ['a changed byte', flipped, /corrupt.*checksum/],
    ['broken XML', docx('<w:p>'), /corrupt.*mismatch/],
    ['a workbook', xlsx({ S: [[1]] }), /another kind of Office document/],
    ['a password', Buffer.from('d0cf11e0a1b11ae10000', 'hex'), /encrypted with a password/],
    ['a zip bomb', declaring(2 ** 30), /unpacks to more than 64 MB/],
    ['a zip bomb that hides its size', declaring(100), /corrupt.*too many bytes/],
  ])('%s', async (_, bytes, cause) => expect(await refusal('bad.docx', bytes)).toMatch(cause));

  test('over the size limit', async () => {
    writeFiles(folder, { 'huge.docx': docx('') });
    truncateSync(path.join(folder, 'huge.docx'), 65 * 2 ** 20);
    expect(await server.fails('read_file', { path: 'huge.docx' })).toMatch(/65 MB, over the limit of 64 MB/);
  });
});

test('a raised number does not join the figure before it, and struck-out text is marked', async () => {
  const run = (text, format = '') => `<w:r><w:rPr>${format}</w:rPr><w:t>${text}</w:t></w:r>`;
  const [raised, struck] = ['<w:vertAlign w:val="superscript"/>', '<w:strike/>'];
  const power =
    run('10') + run('1', '<w:position w:val="8"/>') + run('2', raised) + run(' on the 1') + run('st', raised);
  const price = run('5', struck) + run('0', struck) + run('40', '<w:strike w:val="false"/>');
  const stream = deflateSync('BT /F 10 Tf 50 700 Td (10) Tj /F 6 Tf 4 Ts (3) Tj /F 10 Tf 0 Ts ( kg) Tj ET');
  writeFiles(folder, { 'marks.docx': docx(`<w:p>${power}</w:p><w:p>${price}</w:p>`), 'marks.pdf': pdf([{ stream }]) });
  expect(await server.ok('read_file', { path: 'marks.docx' })).toBe('10^12 on the 1st\n~~50~~40');
  expect(await server.ok('read_file', { path: 'marks.pdf' })).toContain('10^3 kg');
});
