import { beforeAll, expect, test } from '@jest/globals';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../../support/folders.js';
import { allParts, bodyOf, numberedFiles } from '../../support/pages.js';
import { connect } from '../../support/server.js';

let server;
beforeAll(async () => {
  const root = tempFolder({
    'app/.git/HEAD': '',
    'app/.gitignore': 'dist/\n',
    'app/.env': '',
    'app/dist/out.js': '',
    'app/empty/': '',
    'app/src/lib/deep.ts': '',
    'app/src/main.ts': '',
    'app/src.txt': '',
    'secretive/.gitignore': '.env\n',
    'secretive/.env': '',
    ...numberedFiles(20, 'wide/a/many/'),
    'wide/z/last.txt': '',
  });
  symlinkSync(tempFolder({ 'outside.txt': '' }), path.join(root, 'app/out'));
  symlinkSync('.', path.join(root, 'app/self'));
  server = await connect([root]);
});

const tree = (args) => server.ok('directory_tree', args);

test('it indents, follows no link, and says what it left out', async () => {
  expect(await tree({ path: 'app' })).toBe(`.gitignore
empty/
out (link)
self (link)
src.txt
src/
  lib/
    deep.ts
  main.ts
[Left out: .git, and what .gitignore names (see includeIgnored).]`);
});

test('a hidden file is not reported as left out, even if it is ignored too', async () => {
  expect(await tree({ path: 'secretive' })).toBe('.gitignore');
});

test('includeIgnored adds ignored files, but neither .git nor secrets', async () => {
  const text = await tree({ path: 'app', includeIgnored: true });
  expect(text).toContain('dist/\n  out.js');
  expect(text).not.toMatch(/HEAD|\.env/);
});

test.each(['lib', 'src/lib', '**/lib/**', 'l*/', './src/lib'])('excludePatterns %j drops a folder', async (pattern) => {
  expect(await tree({ path: 'app', excludePatterns: [pattern] })).toContain('src/\n  main.ts\n[');
});

test('a tree too large to show whole is shown to the depth that fits', async () => {
  expect(await tree({ path: 'wide', limit: 10 })).toMatch(
    /^a\/\n {2}many\/\nz\/\n {2}last.txt\n\[Folders at depth 2 are not/,
  );
});

test('with a depth it comes in parts, each starting with the folders around it', async () => {
  const parts = await allParts(server, 'directory_tree', { path: 'wide', depth: 3, limit: 10 });
  expect(parts).toHaveLength(3);
  expect(parts[1]).toMatch(/^a\/\n {2}many\/\n {4}08.txt\n/);
  const joined = parts.flatMap((part, index) => bodyOf(part).slice(index > 0 ? 2 : 0));
  expect(joined).toEqual(bodyOf(await tree({ path: 'wide' })));
});
