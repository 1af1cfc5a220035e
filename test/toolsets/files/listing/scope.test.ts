import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { onCleanup } from '../../../support/cleanup.js';
import { tempFolder, writeFiles } from '../../../support/folders.js';
import { bodyOf } from '../../../support/pages.js';
import { cleanEnv, connect } from '../../../support/server.js';

let root, server;
let cases = 0;
beforeAll(async () => {
  // A stray .gitignore above the allowed folder, as many people keep in their home.
  root = path.join(tempFolder({ '.gitignore': '*', 'allowed/': '' }), 'allowed');
  server = await connect([root]);
});

function project(files, hits = []) {
  const folder = path.join(root, `case${cases++}`);
  writeFiles(folder, { ...files, ...Object.fromEntries(hits.map((name) => [name, 'hit'])) });
  return folder;
}

/** The files that the search by name sees, once the search by content is known to agree. */
async function visible(folder) {
  const relative = (text) =>
    bodyOf(text)
      .filter((line) => line !== 'No matches.')
      .map((line) => path.relative(folder, path.join(root, line)));
  const byName = relative(await server.ok('search_files', { path: folder, pattern: '*.{js,log}' }));
  const byContent = await server.ok('search_content', { path: folder, pattern: '^hit', filesOnly: true });
  expect(relative(byContent.replaceAll(': 1', ''))).toEqual(byName);
  return byName;
}

test.each([{}, { '.git/': '' }])('rules from above count in a subfolder, with %j', async (repository) => {
  const folder = project({ ...repository, '.gitignore': '*.log\n/src/made' }, [
    'src/a.js',
    'src/b.log',
    'src/made/c.js',
  ]);
  expect(await visible(path.join(folder, 'src'))).toEqual(['a.js']);
});

test.each([{}, { '.git/': '' }])('an ignored folder that is named is searched in full, with %j', async (repository) => {
  const folder = project({ ...repository, '.gitignore': 'node_modules\ndist' }, ['node_modules/x/dist/a.js']);
  expect(await visible(folder)).toEqual([]);
  expect(await visible(path.join(folder, 'node_modules/x'))).toEqual(['dist/a.js']);
});

test("a repository's rules end where another begins", async () => {
  const folder = project({ '.git/': '', '.gitignore': '*.js', 'sub/.git': 'gitdir: x' }, ['a.js', 'sub/b.js']);
  expect(await visible(folder)).toEqual(['sub/b.js']);
});

test('a .gitignore saved with a BOM and CRLF is obeyed', async () => {
  expect(await visible(project({ '.gitignore': '\ufeffa.js\r\nb.js\r\n' }, ['a.js', 'b.js', 'c.js']))).toEqual([
    'c.js',
  ]);
});

test('braces in a .gitignore mean the same to both searches', async () => {
  expect(await visible(project({ '.gitignore': '{a,b}.js' }, ['a.js', 'b.js', 'c.js']))).toEqual(['c.js']);
});

// Root can read everything.
(process.getuid?.() ? test : test.skip)('what cannot be read is named, unless it is hidden', async () => {
  const folder = project({}, ['a.js', 'locked/b.js', 'shut.js', '.ssh/c.js', '.env']);
  for (const name of ['locked', 'shut.js', '.ssh', '.env']) {
    chmodSync(path.join(folder, name), 0);
    onCleanup(() => chmodSync(path.join(folder, name), 0o700));
  }
  const args = { path: folder, pattern: 'hit' };
  expect(await server.ok('search_files', args)).toMatch(/Could not read "\w+\/locked\/"\.\]/);
  expect(await server.ok('search_content', args)).toMatch(/1:hit.*read "\w+\/locked\/", "\w+\/shut.js"\.\]/s);
  expect(await server.fails('directory_tree', { path: path.join(folder, 'locked') })).toMatch(/permission/);
});

test('both searches see what git sees', async () => {
  const names = ['a.js', 'b.log', 'x/a.js', 'x/b.log', 'x/y/a.js', 'x/y/b.log', 'y/a.js', '[z]/a.js', '[z]/y/b.log'];
  const pattern = fc.constantFrom(
    'a.js',
    '*.log',
    '/a.js',
    'y',
    'y/',
    '/y',
    'x/*',
    'y/**',
    '**/y/a.js',
    '*',
    '*/',
    '[ab].*',
    'b.log ',
    '# a.js',
  );
  const rules = fc.array(
    fc.tuple(fc.constantFrom('', '', '!'), pattern).map((parts) => parts.join('')),
    { maxLength: 4 },
  );
  const env = cleanEnv();
  const gitFolder = tempFolder();
  execFileSync('git', ['init', '-q', '--bare', gitFolder], { env });
  await fc.assert(
    fc.asyncProperty(fc.tuple(rules, rules, rules), fc.boolean(), async (lists, isRepository) => {
      const files = ['', 'x/', '[z]/'].map((place, index) => [`${place}.gitignore`, lists[index].join('\n')]);
      const cwd = project(Object.fromEntries(files), names);
      const args = ['--git-dir', gitFolder, '--work-tree=.', 'ls-files', '--others', '--exclude-standard'];
      const listed = execFileSync('git', args, { cwd, env, encoding: 'utf8' }).split('\n');
      if (isRepository) mkdirSync(path.join(cwd, '.git'));
      expect(await visible(cwd)).toEqual(listed.filter((name) => names.includes(name)));
    }),
    { seed: 1, numRuns: 50 },
  );
});
