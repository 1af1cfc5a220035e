import { beforeAll, describe, expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { connect, nextArguments } from '../support/server.js';

const root = process.env.CORPUS;
const TIME_LIMIT = 120_000;

/** Numbers of pdftotext's that are not on the page. Each was checked against the page's image or its drawing. */
const REFERENCE_FAULTS = {
  // It reads a minus sign as 2.
  'plu-issue-316-example.pdf': ['2', '2', '2', '2', '25', '25.4', '214.2', '235.3', '215', '215', '254.6', '2100'],
  // It joins a footnote's mark to the figure before it.
  'plu-issue-192-example.pdf': ['08'],
  'pyp-google-doc-document.pdf': ['273.879.7501', '83,190,5562', '8,935,1123'],
  // It reads mirrored text backwards.
  'plu-issue-848.pdf': ['03', '03', '03'],
};
/** Files where pdftotext misspells many words: in mirrored, slanted, overprinted or overlapping text. */
const MISSPELT = /issue-(192|842|848)|pdffill/;

const numbersOf = (text) => text.match(/\d+(?:[.,]\d+)*/g) ?? [];
/** Without Arabic, whose ligatures pdftotext reverses. */
const wordsOf = (text) => text.normalize('NFKC').match(/[^\P{L}\p{scx=Arab}]{2,}/gu) ?? [];

/** The members of `expected` that `found` lacks, counting repeats. */
function missing(expected, found) {
  const counts = new Map();
  for (const item of found) counts.set(item, (counts.get(item) ?? 0) + 1);
  return expected.filter((item) => counts.set(item, (counts.get(item) ?? 0) - 1).get(item) < 0);
}

(root ? describe : describe.skip)('public PDFs', () => {
  let server;
  beforeAll(async () => (server = await connect([root])));

  async function readAll(file) {
    let text = '';
    for (let args = { path: file, as: 'text' }; args;) {
      const part = await server.ok('read_file', args);
      text += `${part}\n`;
      args = nextArguments(part);
    }
    return text;
  }

  test(
    'their numbers and words are those that pdftotext finds',
    async () => {
      const folder = path.join(root, 'corpus', 'pdf');
      const [lostNumbers, misread] = [[], []];
      let numbers = 0;
      for (const name of readdirSync(folder).filter((name) => name.endsWith('.pdf'))) {
        const file = path.join(folder, name);
        const { stdout: reference, stderr } = spawnSync('pdftotext', ['-layout', file, '-'], { encoding: 'utf8' });
        if (/Incorrect password/.test(stderr)) {
          expect(await server.fails('read_file', { path: file })).toMatch(/encrypted/);
          continue;
        }
        const text = (await readAll(file)).replace(/^--- page .*/gm, '');
        const expected = missing(numbersOf(reference), REFERENCE_FAULTS[name] ?? []);
        numbers += expected.length;
        lostNumbers.push(...missing(expected, numbersOf(text)).map((number) => `${name}: ${number}`));
        const lostWords = missing(wordsOf(reference), wordsOf(text));
        if (!MISSPELT.test(name) && lostWords.length > wordsOf(reference).length / 100) misread.push([name, lostWords]);
      }
      expect(numbers).toBeGreaterThan(10_000);
      expect(lostNumbers.slice(Math.floor(numbers / 1000))).toEqual([]);
      expect(misread).toEqual([]);
    },
    TIME_LIMIT,
  );

  test.each([
    ['corpus/pdf/plu-issue-316-example.pdf', /Change in % +−15% +−54\.6% +−100%/],
    ['corpus/pdf/plu-la-precinct-bulletin-2014-p1.pdf', /NEEL KASHKARI +REP +247 {2,}NO +142 {2,}NO/],
    ['corpus/pdf/pyp-multicolumn.pdf', /Donec nonummy\s+pellentesque ante/],
    ['corpus/pdf/doc-right_to_left_01.pdf', /تحسين الإنتاجية وحل المشكلات/],
    ['cases/pdf-glued-cells.pdf', /Hinge +3 +45\nBracket +12 +8\.50/],
    ['cases/pdf-overprinted-bold.pdf', /Total due: +250$/],
    ['cases/pdf-empty-cells.pdf', /^(?=.{41}Paid out {10}Paid in).*\n.{41}120\.00\n.{59}120\.00$/m],
    ['cases/pdf-filled-form.pdf', /Name: +Mira Holt\nAmount claimed: +412\.80/],
    ['cases/pdf-comments-links.pdf', /<https:\/\/example\.com\/terms>.*Make this 60 days\..*Paid on 4 May/s],
    ['cases/pdf-japanese-cmap.pdf', /請求書 +合計 +5000円/],
    ['cases/pdf-scan.pdf', /a scan/],
    ['cases/pdf-scan-with-stamp.pdf', /a scan ---\nScanned with PhoneScan/],
  ])('%s', async (file, expected) => expect((await readAll(file)).trim()).toMatch(expected));
});
