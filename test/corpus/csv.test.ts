import { beforeAll, describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { connect } from '../support/server.js';

const root = process.env.CORPUS;
const folder = path.join(root ?? '', 'corpus/csv');

/**
 * Where the table lies in each file that is more than a header over its rows, by the start of the file's name.
 * Model-labelled. `header` is the header's rows, `last` the last row of data, and `skip` the rows between that are none.
 */
const LAYOUTS = {
  'pol-0Al': { header: [] },
  'pol-100m': { header: [] },
  'pol-1__SiO2': { header: [2] },
  'pol-20170320': { header: [3], last: 16, skip: [10, 12, 14] },
  'pol-Auto_Tone': { header: [] },
  'pol-Camp_Palacios': { header: [] },
  'pol-Feb-2016': { header: [1], last: 25 },
  'pol-Note_4': { header: [4], last: 14, skip: [5] },
  'pol-PLA_6': { header: ['##Temp'] },
  'pol-SouthTrent': { header: [] },
  'pol-Sun2014': { header: [1, 2] },
  'pol-Sustainability_-_Water': { header: [2] },
  'pol-Takakai': { header: [1, 2] },
  'pol-Wakefield': { header: ['Organisation Name'] },
  'pol-business_expenses': { header: [3, 4], last: 13 },
  'pol-dd_Wickenburg': { header: ['$$time'] },
  'pol-download__': { header: ['userid'] },
  'pol-epcs': { header: ['Line Number'] },
  'pol-extended': { header: [] },
  'pol-hist_2000': { header: [] },
  'pol-june_2015': { header: [3] },
  'pol-ministers-overseas': { header: ['Name'] },
  'pol-mos-oct': { header: [41], last: 45 },
  'pol-narrow': { header: [] },
  'pol-nati-clin': { header: [10] },
  'pol-permanent_secretary': { header: [4, 6], last: 29 },
  'pol-pssave': { header: [] },
  'pol-public-toilet': { header: [1], last: 34 },
  'pol-rape_table': { header: [1], last: 12 },
  'pol-workforce': { header: [1, 2, 3] },
};

/** Prints each file's encoding, its count of rows, and each column's count of values, count of numbers and their sum. */
const REFERENCE = String.raw`
import csv, decimal, io, json, re, sys
decimal.getcontext().prec = 1000
NUMBER = re.compile(r'(\()?([-+]?)[£$€]? ?(-?)((?:\d{1,3}(?:,\d{3})+|\d*)\.?\d*(?:[eE][-+]?\d+)?)(-?) ?%?\)?')
def number(cell):
    match = NUMBER.fullmatch(cell)
    if not match or not re.match(r'\.?\d', match[4]): return None
    value = decimal.Decimal(match[4].replace(',', ''))
    return -value if match[1] or '-' in match[2] + match[3] + match[5] else value
def read(file, layout):
    data = open(file, 'rb').read()
    try: encoding, text = 'utf-8', data.decode('utf-8-sig')
    except UnicodeDecodeError:
        encoding = 'shift_jis' if 'kanji' in file else 'windows-1252'
        text = data.decode(encoding, 'replace')
    delimiter = max(',;\t', key=text.count)
    rows = [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(text, newline=None), delimiter=delimiter)]
    find = lambda start: next(n for n, row in enumerate(rows, 1) if next(filter(None, row), '').startswith(start))
    header = [find(each) if isinstance(each, str) else each for each in layout['header']]
    body = [row for n, row in enumerate(rows, 1)
            if max(header, default=0) < n <= layout.get('last', n) and n not in layout.get('skip', []) and any(row)]
    columns = []
    for index in range(max(map(len, rows))):
        filled = lambda some: [row[index] for row in some if index < len(row) and row[index]]
        values = filled(body)
        if not values and not filled(rows[n - 1] for n in header): continue
        numbers = [each for each in map(number, values) if each is not None]
        columns.append({'values': len(values), 'numbers': len(numbers), 'sum': format(sum(numbers, decimal.Decimal()).normalize(), 'f'),
                        'hasCode': any(re.fullmatch(r'0\d+|\d{16,}', each) for each in values)})
    return {'encoding': encoding, 'rows': len(body), 'columns': columns}
print(json.dumps({file: read(file, layout) for file, layout in json.load(sys.stdin).items()}))
`;

(root ? describe : describe.skip)("beside Python's csv and decimal", () => {
  const names = root ? readdirSync(folder).filter((name) => name !== 'SOURCES.tsv') : ['none'];
  const layoutOf = (name) => Object.entries(LAYOUTS).find(([start]) => name.startsWith(start))?.[1];
  let server, references;
  beforeAll(async () => {
    expect(names.length).toBeGreaterThanOrEqual(80);
    const input = JSON.stringify(Object.fromEntries(names.map((name) => [name, layoutOf(name) ?? { header: [1] }])));
    references = JSON.parse(execFileSync('python3', ['-c', REFERENCE], { cwd: folder, input, encoding: 'utf8' }));
    server = await connect([root]);
  }, 60_000);

  const analyze = async (file, args = {}) => {
    const { data, text } = await server.call('analyze_csv_file', { path: file, ...args });
    if (!data) return text;
    const fromColumn = Number(/"fromColumn":(\d+)/.exec(data.notes?.at(-1))?.[1]);
    if (fromColumn) data.columns.push(...(await analyze(file, { ...args, fromColumn })).columns);
    return data;
  };

  test.each(names)('%s has the same rows and sums', async (name) => {
    const { encoding, rows, columns } = references[name];
    const ours = await analyze(path.join(folder, name), { encoding });
    expect([ours.rows, ours.columns.length]).toEqual([rows, columns.length]);
    for (const [index, { values, numbers, sum, hasCode }] of columns.entries()) {
      const column = ours.columns[index];
      if (column.type === 'number') {
        expect([column.name, String(column.sum)]).toEqual([column.name, sum]);
        // Every other value is counted as empty, or in the note.
        const misfits = Number(/leave out ([\d,]+)/.exec(column.note)?.[1].replaceAll(',', '') ?? 0);
        expect([column.name, rows - column.empty - misfits]).toEqual([column.name, numbers]);
      } else if (column.type === 'text' && numbers * 2 > values && !hasCode) {
        expect(column).toHaveProperty('note');
      }
    }
    // SQL gives the same rows and sums.
    const summed = ours.columns.filter(({ sum }) => typeof sum === 'number').slice(0, 10);
    const checks = summed.map(
      ({ name, sum }) =>
        `abs(sum("${name.replaceAll('"', '""')}")::double - ${sum}) <= ${Math.abs(sum) * 1e-12 + 1e-12}`,
    );
    const sql = `select 'agrees ' || (${[`count(*) = ${rows}`, ...checks].join(' and ')}) as result from t`;
    const tables = [{ name: 't', path: path.join(folder, name), encoding }];
    expect((await server.call('query_files', { tables, sql })).text).toContain('agrees true');
    const { header = [1], last, skip } = layoutOf(name) ?? {};
    if (header[0] !== 1 || last || skip) expect(ours.notes).toBeDefined();
  });

  test.each([
    ['csv-total-named.csv', { rows: 3, columns: [{}, { max: 30, mean: 20 }] }, /Total cases/],
    ['csv-total-not-last.csv', { rows: 3, columns: [{}, { max: 30, mean: 20 }] }, /Of which/],
    ['csv-subtotals.csv', { rows: 4, columns: [{}, { sum: 120 }] }, /Grand Total/],
    ['csv-title-with-comma.csv', { columns: [{ name: 'Depth' }, { name: 'Temp' }] }, /Probe/],
    ['csv-two-row-header.csv', { rows: 3 }, /"Travel Rail".*"Travel Taxi"/],
    ['xlsx-merged.xlsx', {}, /"Region".*"Sales Q1".*"Sales Q2".*"Costs Q1".*"Costs Q2"/],
    ['csv-stacked-tables.csv', { rows: 4 }, /another table: rows 2 to 5.*headerRow/],
    ['csv-mostly-withheld.csv', { columns: [{}, { sum: 113_000 }] }, /3 values/],
    ['csv-pounds.csv', { columns: [{}, { sum: 7503 }] }, /^(?!.*two ways)/],
    ['xlsx-currencies.xlsx', {}, /^(?!.*"mean").*different units/],
    ['xlsx-hidden-rows.xlsx', {}, /Counted, though hidden.*row 3/],
    ['log.csv.gz', { rows: 1 }, /"sum"/],
  ])('%s is read rightly', async (name, figures, says) => {
    const result = await analyze(path.join(root, 'cases', name));
    expect(result).toMatchObject(figures);
    expect(JSON.stringify(result)).toMatch(says);
  });
});
