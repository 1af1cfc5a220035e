import { beforeAll, describe, expect, test } from '@jest/globals';
import { strFromU8, unzipSync } from 'fflate';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { formatByExtension } from '../../src/formats/registry.js';
import { tempFolder } from '../support/folders.js';

const { CORPUS } = process.env;
const DAMAGED_OR_ENCRYPTED = /cal-issue252|cal-pass_protected/;
/** The cells where LibreOffice changes what the file stores. */
const CHANGED_BY_LIBREOFFICE = {
  // It calculates these formulas, or rebuilds these pivot tables.
  'cal-errors': /./,
  'rxl-types': /^smorgasbord!(19|20),1$/,
  'rxl-missing-v-node-xlsx': /!2,2$/,
  // It also turns the booleans of this file's column H into dates.
  'cal-pivots': /^PivotSheet|,7$/,
  // It has no 29 February 1900, so its dates before then are a day earlier than Excel's.
  'rxl-dates-leap-year-1900-xlsx': /^for_human_eyes![5-8],0$|^(?!for_human_eyes).*![2-5],0$/,
  // It drops an inline string that comes with a value.
  'rxl-inlineStr2': /!2,3$/,
};

function filesIn(folder, pattern) {
  const names = readdirSync(folder).filter((name) => pattern.test(name) && !DAMAGED_OR_ENCRYPTED.test(name));
  return names.map((name) => path.join(folder, name));
}

/** Each cell by `sheet!row,column`, as a kind and a value. */
async function readCells(file) {
  const reader = await formatByExtension(file).load();
  const cells = new Map();
  for (const sheet of await reader.readSheets({ bytes: readFileSync(file), shown: file, progress() {} }))
    for await (const rows of (await sheet.open()).rows())
      for (const { number, cells: row } of rows)
        row.forEach(
          (cell, column) => cell?.kind !== 'empty' && cell && cells.set(`${sheet.name}!${number},${column}`, cell),
        );
  return cells;
}

/** LibreOffice's values, from the ODS that it wrote. This shares no code with the readers. */
function referenceCells(file) {
  const xml = strFromU8(unzipSync(readFileSync(file))['content.xml']).replace(
    /<(office:annotation|draw:frame|draw:custom-shape)\b.*?<\/\1>/gs,
    '',
  );
  const entities = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
  const decode = (text) => text.replace(/&(\w+);/g, (_, name) => entities[name]);
  const cells = new Map();
  for (const [, name, table] of xml.matchAll(/<table:table table:name="([^"]*)"(.*?)<\/table:table>/gs)) {
    let row = 1;
    for (const [, rowTag, rowXml] of table.matchAll(/<table:table-row\b(?!-)([^>]*)>(.*?)<\/table:table-row>/gs)) {
      const rows = Number(/rows-repeated="(\d+)"/.exec(rowTag)?.[1] ?? 1);
      let column = 0;
      for (const [, , tag, inside = ''] of rowXml.matchAll(/<(table:[a-z-]*-cell)([^>]*?)(?:\/>|>(.*?)<\/\1>)/gs)) {
        const columns = Number(/columns-repeated="(\d+)"/.exec(tag)?.[1] ?? 1);
        const [, type, value] = /office:(date-|time-|boolean-|)value="([^"]*)"/.exec(tag) ?? [];
        const text = decode(inside.replace(/<[^>]*>/g, ''));
        for (let index = 0; (value || text.trim()) && index < rows * columns; index++) {
          const place = `${decode(name)}!${row + Math.floor(index / columns)},${column + (index % columns)}`;
          cells.set(place, { type, value, text });
        }
        column += columns;
      }
      row += rows;
    }
  }
  return cells;
}

function agrees(cell, reference) {
  const bare = (text) => text.replace(/[\s^]/g, '');
  if (!cell || !reference) return !reference && !cell.text.trim();
  const { type, value, text } = reference;
  const seconds = (parts) => parts.match(/[\d.]+/g).reduce((sum, part) => sum * 60 + Number(part), 0);
  if (cell.kind === 'number') {
    const shown = Number(cell.text.replace('%', 'e-2'));
    const sameCurrency = (cell.currency ?? '') === '' ? !/\p{Sc}/u.test(text) : text.includes(cell.currency);
    return type === '' && sameCurrency && Math.abs(shown - Number(value)) <= Math.abs(shown) * 1e-14;
  }
  if (cell.kind === 'date') {
    const time = (iso) => Date.parse(iso.length > 10 ? `${iso.replace(' ', 'T')}Z` : iso);
    return type === 'date-' && Math.abs(time(cell.text) - time(value)) <= 10;
  }
  if (cell.kind === 'time' && type === 'time-') return Math.abs(seconds(cell.text) - seconds(value)) <= 0.01;
  if (cell.kind === 'boolean') return cell.text === (/^(1|true)$/.test(value) ? 'TRUE' : 'FALSE');
  return bare(cell.text) === bare(text);
}

(CORPUS ? describe : describe.skip)('workbooks beside LibreOffice', () => {
  let folder, originals, others;
  const converted = (file, extension) => path.join(folder, `${path.parse(file).name}.${extension}`);

  beforeAll(() => {
    folder = tempFolder();
    originals = [...filesIn(`${CORPUS}/corpus/xlsx`, /\.xls[xm]$/), ...filesIn(`${CORPUS}/cases`, /\.xlsx$/)];
    others = filesIn(`${CORPUS}/corpus/other`, /\.(xls|ods)$/);
    const profile = `-env:UserInstallation=${pathToFileURL(path.join(folder, 'profile'))}`;
    const convert = (extension, outdir, files) =>
      execFileSync('soffice', [profile, '--headless', '--convert-to', extension, '--outdir', outdir, ...files], {
        stdio: 'ignore',
      });
    convert('ods', folder, originals);
    convert('xls', folder, originals);
    convert('ods', path.join(folder, 'other'), others);
  }, 300_000);

  /** `pairs` are a file and its reference. A cell that is marked as having no result is not misread. */
  async function compare(pairs, minimumCells) {
    const misread = [];
    let compared = 0;
    let unsaved = 0;
    for (const [file, referenceFile] of pairs) {
      const [cells, reference] = [await readCells(file), referenceCells(referenceFile)];
      for (const place of new Set([...cells.keys(), ...reference.keys()])) {
        const { name, ext } = path.parse(file);
        if (ext !== '.ods' && CHANGED_BY_LIBREOFFICE[name]?.test(place)) continue;
        compared++;
        if (cells.get(place)?.kind === 'unsaved') unsaved++;
        else if (!agrees(cells.get(place), reference.get(place)))
          misread.push(`${name}${ext} ${place}: ${JSON.stringify([cells.get(place), reference.get(place)])}`);
      }
    }
    expect(misread.slice(0, 20)).toEqual([]);
    expect(compared).toBeGreaterThan(minimumCells);
    expect(unsaved).toBeLessThanOrEqual(compared / 100);
  }

  test('no cell of an XLSX file is misread', () =>
    compare(
      originals.map((file) => [file, converted(file, 'ods')]),
      10_000,
    ));

  test.each(['xls', 'ods'])('no cell of the same files as %s is misread', (extension) =>
    compare(
      originals.map((file) => [converted(file, extension), converted(file, 'ods')]),
      10_000,
    ),
  );

  test('no cell of the public XLS and ODS files is misread', () =>
    compare(
      others.map((file) => [file, path.join(folder, 'other', `${path.parse(file).name}.ods`)]),
      100,
    ));
});
