import { DuckDBInstance } from '@duckdb/node-api';
import { writeXlsx } from 'hucre/xlsx';
import { appendFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPegboard } from '../client.js';
import { compare, compareFigures, report, slowestPing } from '../measure.js';
import { scratchFolder } from '../scratch.js';

const REGIONS = ['North', 'South', 'East', 'West', 'Central'];
const HEADER = ['id', 'day', 'region', 'product', 'quantity', 'amount'];
const DAYS = Array.from({ length: 366 }, (_, day) => new Date(Date.UTC(2024, 0, day + 1)).toISOString().slice(0, 10));
const BLOCK_ROWS = 100_000;
/** Idle worker threads have ended by then. */
const THREADS_END_MS = 35_000;

const centsOf = (id) => (id * 7919) % 500_000;
const sale = (id) => [id, DAYS[id % 366], REGIONS[id % 5], `Product ${id % 997}`, (id % 9) + 1, centsOf(id) / 100];
const revenue = (table) =>
  `select region, month(day), sum(amount) from ${table} group by rollup (1, 2) order by 1 nulls first, 2`;

function totalOf(rows) {
  let cents = 0;
  for (let id = 0; id < rows; id++) cents += centsOf(id);
  return `NULL\tNULL\t${(cents / 100).toFixed(2)}`;
}

function writeCsv(file, rows, { head = HEADER.join(), line = (cells) => cells.join(), foot = '' } = {}) {
  writeFileSync(file, `${head}\n`);
  for (let from = 0; from < rows; from += BLOCK_ROWS) {
    appendFileSync(file, Array.from({ length: BLOCK_ROWS }, (_, at) => `${line(sale(from + at))}\n`).join(''));
  }
  appendFileSync(file, foot);
}

function germanLine([id, day, region, product, quantity, amount]) {
  const money = amount
    .toFixed(2)
    .replace('.', ',')
    .replace(/\B(?=\d{3},)/, '.');
  return [
    String(id).padStart(8, '0'),
    day.split('-').reverse().join('.'),
    region,
    product,
    quantity,
    `${money} €`,
  ].join(';');
}

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export default async function data() {
  const folder = scratchFolder();
  const at = (name) => path.join(folder, name);
  writeCsv(at('clean.csv'), 1e6);
  writeCsv(at('messy.csv'), 1e6, { head: `Sales 2024\n\n${HEADER.join(';')}`, line: germanLine, foot: 'Total;;;;;\n' });
  writeCsv(at('large.csv'), 1e7);
  const rows = Array.from({ length: 1e5 }, (_, id) => sale(id)).map((cells) => cells.with(1, new Date(cells[1])));
  writeFileSync(at('book.xlsx'), await writeXlsx({ sheets: [{ name: 'Sales', rows: [HEADER, ...rows] }] }));

  const totals = {
    'clean.csv': totalOf(1e6),
    'messy.csv': totalOf(1e6),
    'large.csv': totalOf(1e7),
    'book.xlsx': totalOf(1e5),
  };
  const ask = (client, name) =>
    client.call('query_files', { tables: [{ name: 't', path: name }], sql: revenue('t') }, totals[name]);
  /** In a new server, so it includes starting DuckDB. The bare library's figure does not. */
  const firstAnswer = (name) => async () => {
    const client = await startPegboard([folder]);
    return timed(() => ask(client, name)).finally(() => client.stop());
  };
  const duckDb = await (await DuckDBInstance.create()).connect();
  const bare = (sql) => duckDb.runAndReadAll(sql);
  const readCsv = (name) => `read_csv('${at(name)}', sample_size = -1)`;
  const bareClean = () => bare(revenue(readCsv('clean.csv')));

  await compareFigures(
    'a million rows, first answer',
    { pegboard: firstAnswer('clean.csv'), 'bare DuckDB': () => timed(bareClean) },
    { rounds: 3 },
  );
  const client = await startPegboard([folder]);
  const idle = client.megabytes();
  await compare(
    'a million rows, later answer',
    { pegboard: () => ask(client, 'clean.csv'), 'bare DuckDB': bareClean },
    { rounds: 3 },
  );
  await compare(
    'a million rows, analyze_csv_file',
    { pegboard: () => client.call('analyze_csv_file', { path: 'clean.csv' }, '1000000') },
    { rounds: 1 },
  );
  report('a messy million rows, first answer', {
    pegboard: await firstAnswer('messy.csv')(),
    'bare DuckDB, which only counts them, as it leaves them as text': await timed(() =>
      bare(`select count(*) from ${readCsv('messy.csv')}`),
    ),
  });
  report('a messy million rows, slowest ping while loading', {
    pegboard: await slowestPing(client, () => ask(client, 'messy.csv')),
  });
  for (const [title, name] of Object.entries({
    'a 100,000-row workbook': 'book.xlsx',
    'ten million rows': 'large.csv',
  })) {
    report(`${title}, first answer`, { pegboard: await timed(() => ask(client, name)) });
    await compare(`${title}, later answer`, { pegboard: () => ask(client, name) }, { rounds: 3 });
  }
  const peak = client.megabytes('VmHWM');
  await sleep(THREADS_END_MS);
  report(
    "the server's memory",
    { 'before the first call': idle, 'at its peak': peak, 'idle again': client.megabytes() },
    'MB',
  );
}
