import { beforeAll, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Parser } from 'saxen';
import { tempFolder } from '../../support/folders.js';
import { connect } from '../../support/server.js';

const tables = [{ name: 't', path: 'sales.csv' }];
let folder, server;
beforeAll(async () => {
  folder = tempFolder({
    'sales.csv':
      'month,region,revenue\n2024-01-01,North,10.10\n2024-01-01,South,20.20\n2024-02-01,North,\n2024-02-01,South,5.05\nTotal,,35.35\n',
  });
  server = await connect([folder]);
});

test('every client gets the exact figures, and what was not drawn', async () => {
  const chart = { type: 'line', x: 'Month', y: 'revenue', series: 'region', title: 'Revenue' };
  const { text, data } = await server.call('show_chart', { sql: 'from t order by all', tables, chart });
  expect(text).toMatch(
    /^series\tmonth\trevenue\nNorth\t2024-01-01\t10.10\nNorth\t2024-02-01\tNULL\nSouth\t2024-01-01\t20.20\n/,
  );
  expect(text).toMatch(/1 point with a missing value is not drawn.*total/is);
  expect(data).toMatchObject({
    xAxis: 'time',
    series: [
      { name: 'North' },
      {
        name: 'South',
        points: [
          ['2024-01-01', '20.20'],
          ['2024-02-01', '5.05'],
        ],
      },
    ],
  });
});

test.each([
  ['from t', { type: 'bar', x: 'region' }, 'Several rows have "North" as "region"'],
  ['from t', { type: 'bar', y: 'revnue' }, 'Did you mean "revenue"?'],
  ['from t', { type: 'bar', y: 'region' }, '"y" must be numbers'],
  ['from t', { type: 'pie', series: 'region' }, 'A pie shows one series'],
  ["select 'a', -1", { type: 'pie' }, 'negative value of "a"'],
  ['select region from t', { type: 'bar' }, 'no numbers to draw'],
  ['from t where false', { type: 'bar' }, 'no rows'],
  ['select range a, range b from range(9000)', { type: 'line' }, 'do not fit in one result'],
  ['select range a, range b from range(1000000000)', { type: 'line' }, 'at most 10,000 points'],
])('%s as %j is refused', async (sql, chart, message) => {
  expect(await server.fails('show_chart', { sql, tables, chart })).toContain(message);
});

test('the view is listed, named by the tool, and served whole with nothing to fetch', async () => {
  const { client } = await connect([folder, '--max-result-bytes', '1000']);
  const { resourceUri: uri } = (await client.listTools()).tools.find(({ name }) => name === 'show_chart')._meta.ui;
  expect((await client.listResources()).resources.map((resource) => resource.uri)).toContain(uri);
  const [{ text, mimeType }] = (await client.readResource({ uri })).contents;
  expect(mimeType).toBe('text/html;profile=mcp-app');
  expect(text).toMatch(/^<!doctype html>[^]*<\/html>\n$/);
  expect(text.replace(/(<script type="module">)[^]*?<\/script>/, '$1')).not.toMatch(/src=|href=|<\/script>/);
  expect(Buffer.byteLength(JSON.stringify(text))).toBeLessThan(1_000_000);
});

test.each(['line', 'bar', 'area', 'scatter', 'pie'])(
  'a saved %s chart is well-formed SVG whose labels stay text',
  async (type) => {
    const sql = `select * from (values ('<script>', 3, 1), ('{a|b} & {c}' || chr(1), 5, 2)) as v("</text>", "<b>", other)`;
    const chart = { type, title: '"><img>', y: type === 'pie' ? '<b>' : ['<b>', 'other'] };
    expect(await server.ok('export_query', { path: `${type}.svg`, sql, tables, chart })).toMatch(
      /^Wrote a chart of 2 rows/,
    );
    const svg = readFileSync(path.join(folder, `${type}.svg`), 'utf8');
    const [tags, texts] = [new Set(), []];
    new Parser()
      .on('openTag', (name) => tags.add(name))
      .on('text', (text, decode) => texts.push(decode(text)))
      .parse(svg);
    expect(
      [...tags].filter((tag) => !/^(svg|g|rect|path|polyline|circle|text|defs|clipPath|style)$/.test(tag)),
    ).toEqual([]);
    for (const label of ['"><img>', '<script>', '{a|b} & {c}']) expect(texts.join()).toContain(label);
    expect(svg).not.toContain('\x01');
  },
);

async function savedSvg(sql, chart) {
  await server.ok('export_query', { path: 'chart.svg', sql, tables, chart, overwrite: true });
  return readFileSync(path.join(folder, 'chart.svg'), 'utf8');
}
const textsOf = (svg) => [...svg.matchAll(/>([^<>]+)<\/text>/g)].map(([, text]) => text);

test.each([
  ["('Jan', 'a'), ('Feb', 'b'), ('Mar', 'a'), ('Apr', 'b')", 'Jan Feb Mar Apr'],
  ["('Feb', 'a'), ('Jan', 'b'), ('Feb', 'b'), ('Mar', 'b')", 'Jan Feb Mar'],
  ["('W09', 'a'), ('W11', 'a'), ('W08', 'b'), ('W10', 'b')", 'W08 W09 W10 W11'],
])('the axis is in order though a series lacks some labels: %s', async (rows, order) => {
  const svg = await savedSvg(`select *, 1 as n from (values ${rows}) as v(x, s)`, { type: 'line', series: 's' });
  expect(textsOf(svg).filter((text) => /^[A-Z]\w\w$/.test(text))).toEqual(order.split(' '));
});

test('years have no thousands mark, a long title wraps, and no two series share a colour', async () => {
  const sql = 'select 2020 + y as year, s, s + y as n from range(3) as a(y), range(24) as b(s)';
  const title = 'Revenue of every region '.repeat(5).trim();
  const svg = await savedSvg(sql, { type: 'line', series: 's', title });
  const texts = textsOf(svg);
  expect(texts.filter((text) => /^2,?0\d\d/.test(text))).toEqual(['2020', '2021', '2022']);
  const lines = texts.filter((text) => text.includes('region'));
  expect([lines.length, lines.join(' ')]).toEqual([2, title]);
  expect(new Set(svg.match(/stroke="hsl[^"]+"/g)).size).toBe(24);
});
