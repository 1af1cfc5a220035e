import { describe, expect, test } from '@jest/globals';
import { strFromU8, unzipSync } from 'fflate';
import { readFileSync } from 'node:fs';
import { sharedServer } from '../../support/workspace.js';

const folderWith = sharedServer();
const partOf = (file, name) => strFromU8(unzipSync(readFileSync(file))[name]);

describe('a .docx from Markdown', () => {
  test('has real headings, lists, tables, links, code, emphasis and quotes', async () => {
    const { at, ok } = folderWith();
    const content = [
      '# Report & more',
      'Some **bold *both*** and `a<b` at [the site](https://example.com/?a=1&b=2).',
      '3. three\n   - inner\n4. four',
      '## Next',
      '1. anew',
      '> quoted',
      '| Item | Price |\n|---|--:|\n| a \\| b | 1<br>2 |',
      '```\nif (a)\n\tb();\n```',
    ].join('\n\n');
    expect(await ok('write_file', { path: 'a.DOCX', content })).toMatch(/^Created.*Markdown\.$/);
    const text = await ok('read_file', { path: 'a.DOCX' });
    for (const piece of ['# Report & more', 'a<b', 'the site <https://example.com/?a=1&b=2>', '## Next', '1. anew'])
      expect(text).toContain(piece);
    expect(text).toMatch(/3\. three\s+\S inner\s+4\. four/);
    expect(text).toMatch(/\| a \\\| b \| 1 ?<br> ?2 \|/);
    expect(text).toContain('if (a)\n\tb();');
    const xml = partOf(at('a.DOCX'), 'word/document.xml');
    for (const style of ['Heading1', 'Quote', 'SourceCode', 'InlineCode']) expect(xml).toContain(`w:val="${style}"`);
    expect(xml).toMatch(/<w:b\/>(<w:bCs\/>)?<w:i\/>/);
  });

  test('leaves front matter out, and says so', async () => {
    const { ok } = folderWith();
    const content = '\ufeff---\r\ntitle: Q3\r\ntags:\r\n  - a\r\n---\r\n# Report\r\n\r\n---\r\nEnd';
    expect(await ok('write_file', { path: 'a.docx', content })).toContain('front matter (left out)');
    expect((await ok('read_file', { path: 'a.docx' })).trim()).toBe('# Report\nEnd');
  });

  test('says what it did not carry over, and opens no image', async () => {
    const { at, ok } = folderWith({ 'logo.png': 'PIXELS' });
    const content = `![Logo](${at('logo.png')}) <u>x</u> [see](other.md) a\x07b[^1]\n\n[^1]: The long note.`;
    expect(await ok('write_file', { path: 'a.docx', content })).toMatch(
      /Not carried over: 1 image.*2 pieces of HTML.*1 link.*1 footnote mark.*1 control character/,
    );
    expect(await ok('read_file', { path: 'a.docx' })).toMatch(/Logo.*<u>x<\/u> see \(other\.md\) ab.*The long note/s);
    expect(Object.keys(unzipSync(readFileSync(at('a.docx')))).join()).not.toContain('media');
  });
});

describe('an .xlsx from CSV', () => {
  test('types numbers and dates, and keeps codes and formulas as text', async () => {
    const { at, ok } = folderWith();
    const content =
      'zip,id,price,day,note\r\n00501,12345678901234567890,1.50,2024-02-29,=1+1\r\n12345,7,n/a,2024-02-30,"a,""b""\x01"\r\n';
    expect(await ok('write_file', { path: 'a.xlsx', content })).toMatch(
      /3 rows and 5 columns.*"=" is text \(1 cell\).*5 cells, such as "00501"/,
    );
    expect(await ok('read_file', { path: 'a.xlsx' })).toContain(
      '2: 00501,12345678901234567890,1.5,2024-02-29,=1+1\n3: 12345,7,n/a,2024-02-30,"a,""b""\x01"',
    );
    const xml = partOf(at('a.xlsx'), 'xl/worksheets/sheet1.xml');
    expect([...xml.matchAll(/<c r="(\w+)"[^>]*><v>/g)].map(([, cell]) => cell)).toEqual(['C2', 'D2']);
    expect(xml).not.toContain('<f>');
  });

  test.each(['a, b\n1, 2', 'a\tb\n1\t2', '\ufeffa,b\r1,2', '```csv\na,b\n1,2\n```\n'])('splits %j', async (content) => {
    const { ok } = folderWith();
    await ok('write_file', { path: 'a.xlsx', content });
    expect(await ok('read_file', { path: 'a.xlsx' })).toContain('1: a,b\n2: 1,2');
  });

  const CLEAN = 'Name,Sum,Count,Host\n"Ö, x",1234.50,1200,192.168.100.200\nb,-0.25,7,1.2.3';
  test.each([
    '\ufeff"Name";Sum;Count;Host\r\nÖ, x;1.234,50;1.200;192.168.100.200\r\nb;-0,25;7;1.2.3\r\n',
    'sep=;\r\nName;Sum;Count;Host\r\nÖ, x;1\u00a0234,50;1200;192.168.100.200\r\nb;-0,25;7;1.2.3',
    'Name; Sum; Count; Host\nÖ, x; 1234.50; 1200; 192.168.100.200\nb; -0.25; 7; 1.2.3',
    'Name | Sum | Count | Host\nÖ, x | 1234.50 | 1200 | 192.168.100.200\nb | -0.25 | 7 | 1.2.3',
    'Name\tSum\tCount\tHost\nÖ, x\t1234,50\t1.200\t192.168.100.200\nb\t-0,25\t7\t1.2.3',
  ])('makes the same sheet of %j as of commas and points', async (content) => {
    const { at, ok } = folderWith();
    await ok('write_file', { path: 'clean.xlsx', content: CLEAN });
    expect(await ok('write_file', { path: 'a.xlsx', content })).toContain('3 rows and 4 columns, split at');
    for (const part of ['xl/worksheets/sheet1.xml', 'xl/styles.xml'])
      expect(partOf(at('a.xlsx'), part)).toBe(partOf(at('clean.xlsx'), part));
  });

  test('is edited by edit_spreadsheet, as edit_file says', async () => {
    const { ok, fails } = folderWith();
    await ok('write_file', { path: 'a.xlsx', content: 'a' });
    const edits = [{ oldText: 'a', newText: 'b' }];
    expect(await fails('edit_file', { path: 'a.xlsx', edits })).toContain('edit_spreadsheet');
  });

  test.each(['a,b\n1.5E+03,12E3', 'a;b\n1,5E+03;12E3'])(
    'types the exponent in %j, and not the code',
    async (content) => {
      const { ok } = folderWith();
      await ok('write_file', { path: 'a.xlsx', content });
      expect(await ok('read_file', { path: 'a.xlsx' })).toContain('2: 1500,12E3');
    },
  );

  test('shows trailing zeros as typed, and keeps versions apart', async () => {
    const { at, ok } = folderWith();
    const content = 'price,clause,version\n1.10,1.1,3.9\n2.5,1.10,3.10\n3.000,2,3.11\n4,2.1,3.12';
    expect(await ok('write_file', { path: 'a.xlsx', content })).toContain('are text (8 cells, such as "1.1")');
    expect(await ok('read_file', { path: 'a.xlsx' })).toContain('3: 2.5,1.10,3.10');
    const styles = partOf(at('a.xlsx'), 'xl/styles.xml');
    const ids = [.../<cellXfs.*<\/cellXfs>/s.exec(styles)[0].matchAll(/numFmtId="(\d+)"/g)].map(([, id]) => id);
    const codeOf = (id) =>
      ({ 0: 'General', 2: '0.00' })[id] ?? new RegExp(`"${id}" formatCode="(.*?)"`).exec(styles)[1];
    const cells = partOf(at('a.xlsx'), 'xl/worksheets/sheet1.xml').matchAll(/<c r="A\d"(?: s="(\d+)")?><v>/g);
    expect([...cells].map(([, style = 0]) => codeOf(ids[style]))).toEqual(['0.00', 'General', '0.000', 'General']);
  });

  test.each([
    ['Requirement\n1.1\n1.10', '3: 1.10', 'are text (2 cells'],
    ['Task\n2.5\n2.20\n1.1\n1.10', '5: 1.10', 'are text (4 cells'],
    ['Cost code\n1.9\n1.10\n1.11', '3: 1.10', 'are text (3 cells'],
    ['Python\n3.9\n3.10\n3.12', '3: 3.1\n', '3.10 is the number 3.1. Write a version as v3.10.'],
    ['Version\n3.10\n2.7', '2: 3.1\n', '3.10 is the number 3.1.'],
    ['Version\n1.1\n1.10\n2.01', '3: 1.1\n', '1.10 is the number 1.1.'],
    ['Price,Python\n1.5,3.9\n1.50,3.10', '3: 1.5', '; in column B, 3.10 is the number 3.1.'],
    ['Close\n185.6\n185.10\n184.25', '3: 185.1\n', '185.10 is the number 185.1.'],
  ])('loses no version in %j unnoticed', async (content, line, note) => {
    const { ok } = folderWith();
    expect(await ok('write_file', { path: 'a.xlsx', content })).toContain(note);
    expect(await ok('read_file', { path: 'a.xlsx' })).toContain(line);
  });

  test('takes 1.10 beside 1.9 for an amount if another has cents', async () => {
    const { ok } = folderWith();
    expect(await ok('write_file', { path: 'a.xlsx', content: 'price\n1.10\n1.9\n2.05' })).not.toContain('are text');
  });

  test('types a first row that is no header', async () => {
    const { at, ok } = folderWith();
    await ok('write_file', { path: 'a.xlsx', content: 'apples,3,2024-01-02 09:30\n\npears,4' });
    expect(await ok('read_file', { path: 'a.xlsx' })).toContain('1: apples,3,2024-01-02 09:30:00\n3: pears,4');
    expect(partOf(at('a.xlsx'), 'xl/worksheets/sheet1.xml')).toContain('<v>3</v>');
  });
});

test.each([
  ['a.xlsx', 'a,b\n"open,1', 'row 2'],
  ['a.xlsx', 'a;b\n1.234;2', '"1.234" may be a decimal'],
  ['a.xlsx', 'a;b;c\n1,234;2.5;2,5', '"1,234" may be a decimal'],
  ['a.xlsx', '| a | b |\n|---|---|\n| 1 | 2 |', 'Markdown table'],
  ['a.docx', '| a |\n|---|\n| 1 | lost |', 'Line 3'],
  ['a.docx', `${'>'.repeat(200)} deep`, 'nested'],
])('%s is not made from text that would lose something', async (path, content, cause) => {
  const { fails, contents } = folderWith();
  expect(await fails('write_file', { path, content })).toContain(cause);
  expect(contents()).toEqual({});
});

test.each([
  ['a.docx', 'edit_file'],
  ['a.xlsx', 'edit_spreadsheet'],
])('%s is made only where no document is, and not in a dry run', async (path, tool) => {
  const { at, ok, fails, contents } = folderWith();
  expect(await ok('write_file', { path, content: 'one', dryRun: true })).toMatch(/^Would create/);
  expect(contents()).toEqual({});
  await ok('write_file', { path, content: '' });
  await ok('read_file', { path });
  const made = readFileSync(at(path));
  for (const append of [false, true])
    expect(await fails('write_file', { path, content: 'two', append })).toContain(tool);
  expect(readFileSync(at(path))).toEqual(made);
});
