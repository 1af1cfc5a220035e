import { beforeAll, describe, expect, test } from '@jest/globals';
import { DOCUMENT_FORMATS } from '../../src/formats/registry.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { connect } from '../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

test('no two formats share a name or an extension', () => {
  const keys = DOCUMENT_FORMATS.flatMap(({ name, extensions }) => [name, ...extensions]);
  expect(keys).toEqual([...new Set(keys)]);
});

const cases = DOCUMENT_FORMATS.flatMap((format) => format.extensions.map((extension) => [extension, format]));

describe.each(cases)('%s', (extension, { name, hasSheets }) => {
  const path = `broken${extension.toUpperCase()}`;
  beforeAll(() => writeFiles(folder, { [path]: Buffer.from([1, 2, 0, 3]) }));

  test('is read by its reader, which refuses a corrupt file', async () => {
    expect(await server.fails('read_file', { path })).toContain('is corrupt, or not what its name says');
  });

  test('is analyzed only if it has sheets', async () => {
    expect(await server.fails('analyze_csv_file', { path })).toContain(hasSheets ? 'is corrupt' : 'is for read_file');
  });

  test('cannot be created or overwritten with plain text', async () => {
    const write = (path) => server.fails('write_file', { path, content: 'text' });
    expect(await write(`new${extension}`)).toContain(`would not open as a ${name} file`);
    expect(await write(path)).toContain('is a document');
  });
});
