// Claude Desktop runs a bundle inside Electron: `process.execPath` is not Node, and native addons may be refused.
import { expect, test } from '@jest/globals';
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { desktopHost, SHOUT_TOOL } from '../support/desktop-host.js';
import { docx, paragraph, pdf } from '../support/documents.js';
import { tempFolder } from '../support/folders.js';
import { connect } from '../support/server.js';

test('with no usable Node, files and documents work, and the tools that need one work once it is installed', async () => {
  const notes = tempFolder({
    'a.txt': 'old',
    'b.pdf': pdf([['From a PDF']]),
    'c.docx': docx(paragraph('From Word')),
    'd.csv': 'n\n20\n22\n',
    'e.db': '',
  });
  const home = tempFolder({ 'bin/node': '#!/bin/sh\necho 18.20.4\n' });
  chmodSync(`${home}/bin/node`, 0o755);
  const host = desktopHost({ visibleNodes: home });
  const { ok, call, fails } = await connect(
    [notes, '--tools', tempFolder(SHOUT_TOOL), '--database', `sqlite:${notes}/e.db`],
    {
      env: { ...host.env, HOME: home, PATH: `${home}/bin` },
    },
  );

  expect(await ok('read_file', { path: 'b.pdf' })).toContain('From a PDF');
  expect(await ok('read_file', { path: 'c.docx' })).toContain('From Word');
  const { content } = await call('read_file', { path: 'b.pdf', as: 'image' });
  expect(content).toContainEqual(expect.objectContaining({ type: 'image' }));
  await ok('write_file', { path: 'a.txt', content: 'new' });
  await ok('edit_file', { path: 'a.txt', edits: [{ oldText: 'new', newText: 'newer' }] });
  await ok('copy_file', { source: 'a.txt', destination: 'copy.txt' });
  await ok('restore_file', { path: 'a.txt' });
  expect(['a.txt', 'copy.txt'].map((name) => readFileSync(`${notes}/${name}`, 'utf8'))).toEqual(['new', 'newer']);

  const needingNode = [
    ['shout', { text: 'typed' }, 'TYPED'],
    ['query_database', { sql: 'select 6 * 7' }, '42'],
    ['query_files', { tables: [{ path: 'd.csv' }], sql: 'select sum(n) from d' }, '42'],
  ];
  for (const [name, args] of needingNode) {
    expect(await fails(name, args)).toMatch(/needs Node\.js 20\.19 or later.*bin\/node is 18\.20\.4\. .*nodejs\.org/);
  }
  mkdirSync(`${home}/.nvm/versions/node/v22.1.0/bin`, { recursive: true });
  symlinkSync(process.execPath, `${home}/.nvm/versions/node/v22.1.0/bin/node`);
  for (const [name, args, text] of needingNode) expect(await ok(name, args)).toContain(text);
  expect(existsSync(host.startedMarker)).toBe(false);
});

test.each(['/missing/node', '/bin/false'])('if execPath is %s, the Node on PATH is used', async (broken) => {
  const folder = tempFolder({ 'break.cjs': `process.execPath = '${broken}';` });
  const { ok } = await connect(['--tools', tempFolder(SHOUT_TOOL)], {
    env: { NODE_OPTIONS: `-r ${folder}/break.cjs` },
  });
  expect(await ok('shout', { text: 'typed' })).toBe('TYPED');
});
