import { beforeAll, expect, test } from '@jest/globals';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../support/folders.js';
import { numberedFiles } from '../support/pages.js';
import { connect } from '../support/server.js';

let parent, client;
beforeAll(async () => {
  parent = tempFolder({
    'notes/README.md': '',
    'notes/recipes/cre\u0300me brûlée.md': '',
    'notes/.env': '',
    'notes/.ssh/config': '',
    ...numberedFiles(150, 'notes/many/'),
    'notes-private/diary.md': '',
    'work/plan.md': 'The plan',
  });
  symlinkSync('../notes-private', path.join(parent, 'notes/out'));
  ({ client } = await connect([path.join(parent, 'notes'), path.join(parent, 'work')]));
});

const complete = async (ref, name, value) => (await client.complete({ ref, argument: { name, value } })).completion;
const forPrompt = (value) => complete({ type: 'ref/prompt', name: 'analyze_file' }, 'filepath', value);
const forTemplate = (value) => complete({ type: 'ref/resource', uri: 'file:///{+path}' }, 'path', value);
const filled = (text) => text.replace('PARENT', parent);

test.each([
  ['', ['README.md', 'many/', 'out', 'recipes/', 'PARENT/work/']],
  ['re', ['README.md', 'recipes/']],
  ['recipes/crè', ['recipes/cre\u0300me brûlée.md']],
  ['PARENT/', ['PARENT/notes/', 'PARENT/work/']],
  ['PARENT/notes', ['PARENT/notes/']],
  ['PARENT/work/', ['PARENT/work/plan.md']],
])('filepath %j goes on to %j', async (typed, values) => {
  expect((await forPrompt(filled(typed))).values).toEqual(values.map(filled));
});

test.each(['.', '.env', '.ssh/', 'out/', '../', '../notes-private/', 'PARENT/notes-', 'missing/', 'README.md/', '\0/'])(
  '%j goes on to nothing',
  async (typed) => {
    expect(await forPrompt(filled(typed))).toEqual({ values: [], total: 0, hasMore: false });
  },
);

test('of many names it gives the first hundred', async () => {
  expect(await forPrompt('many/')).toMatchObject({
    values: Object.keys(numberedFiles(150, 'many/')).slice(0, 100),
    hasMore: true,
  });
});

test("the template's path goes from nothing to a URI that can be read", async () => {
  const folders = (await forTemplate('')).values;
  expect(folders).toEqual([`${parent.slice(1)}/notes/`, `${parent.slice(1)}/work/`]);
  const [file] = (await forTemplate(folders[1])).values;
  expect((await client.readResource({ uri: `file:///${file}` })).contents[0].text).toBe('The plan');
  expect((await forTemplate(`${parent}/work/p`)).values).toEqual([`${parent}/work/plan.md`]);
  expect((await forTemplate(`${parent.slice(1)}/notes-private/`)).values).toEqual([]);
});
