import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { sourceInMemory } from '../../../src/formats/byte-source.js';
import { CsvSource } from '../../../src/formats/table/csv.js';
import { scanTable } from '../../../src/formats/table/scan.js';

const FORMS = [
  '#',
  '-##',
  '0#',
  '0.##',
  '#.###',
  '###.#',
  '##.',
  '#,###',
  '#.###,##',
  '-#,###.##',
  "#'###",
  '#e#',
].concat(['(##.#)', '##,#-', '#５', '############.###', '-###############', '################', 'n/a', '##.##.2024']);
const UNITS = ['', ' €', '%', '\u00a0kg'];

/** The first column, in a table with `padding` more. The wider a table, the fewer spellings each column keeps. */
async function read(cells, padding) {
  const header = ['value', 'other', ...Array.from({ length: padding }, (_, at) => `c${at}`)].join(';');
  const source = sourceInMemory(Buffer.from([header, ...cells.map((cell) => `${cell};x`)].join('\n')), 'a.csv');
  const call = { signal: new AbortController().signal, progress() {} };
  const csv = new CsvSource(source, undefined, call);
  const table = await scanTable(csv, { headerRow: 1 }, call.signal);
  const values = [];
  for await (const rows of table.rows()) values.push(...rows.map(([value]) => value));
  return { column: JSON.parse(JSON.stringify({ ...table.columns[0], tally: 0, distinctOver: 0 })), values };
}

test('a column reads the same whether or not it has too many spellings to keep', async () => {
  const column = fc.tuple(fc.subarray(FORMS, { minLength: 1, maxLength: 4 }), fc.constantFrom(...UNITS), fc.integer());
  const property = fc.asyncProperty(column, async ([forms, unit, seed]) => {
    const digits = fc.sample(fc.noBias(fc.nat(9)), { seed, numRuns: 5000 });
    const cells = Array.from(
      { length: 300 },
      (_, at) => forms[at % forms.length].replace(/#/g, () => digits.pop()) + unit,
    );
    expect(await read(cells, 1500)).toEqual(await read(cells, 0));
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
