import { expect, test } from '@jest/globals';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { connect } from '../support/server.js';

const root = process.env.CORPUS;

(root ? test : test.skip)(
  'SQL gives the row counts and sums that analyze_csv_file gives',
  async () => {
    const { call, ok } = await connect([root, '--max-result-bytes', '4000000']);
    const files = ['corpus/csv', 'cases'].flatMap((folder) =>
      readdirSync(path.join(root, folder))
        .filter((name) => /\.(csv|tsv|xlsx|gz)$/i.test(name))
        .map((name) => `${folder}/${name}`),
    );
    const [wanted, found] = [{}, {}];
    for (const file of files) {
      let table = { path: file };
      if ((await call('analyze_csv_file', table)).isError) table = { path: file, encoding: 'windows-1252' };
      const { data } = await call('analyze_csv_file', table);
      if (!data?.columns.length) continue;
      const summed = [...data.columns.entries()].filter(([, { sum }]) => sum !== undefined);
      const sql = `select ${['count(*)', ...summed.map(([index]) => `sum(#${index + 1})`)].join()} from t`;
      const [, row] = (await ok('query_files', { tables: [{ name: 't', ...table }], sql })).split('\n');
      const rounded = (figure) => Number(figure).toPrecision(13);
      wanted[file] = [data.rows, ...summed.map(([, { sum }]) => sum)].map(rounded);
      found[file] = row.split('\t').map(rounded);
    }
    expect(found).toEqual(wanted);
    expect(Object.keys(found).length).toBeGreaterThan(85);
  },
  300_000,
);
