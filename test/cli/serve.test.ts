import { expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../support/folders.js';
import { handshake, message } from '../support/http.js';
import { run } from '../support/server.js';

test.each([
  [['instal', 'cursor'], 'Did you mean "pegboard install"?'],
  [['--read-only', 'list'], 'A command comes before any flag.'],
])('%j is taken for a mistyped command', async (args, hint) => {
  expect(await run(args, { cwd: tempFolder() })).toMatchObject({ code: 2, stderr: expect.stringContaining(hint) });
});

test('a folder that exists is served, however like a command its name is', async () => {
  expect(await run(['lists'], { cwd: tempFolder({ 'lists/': '' }) })).toMatchObject({ code: 0, stderr: '' });
});

test('a stdio client with a handshake loads nothing of HTTP or of the second SDK', async () => {
  const cwd = tempFolder({
    'spy.cjs': `const fs = require('node:fs'), vm = require('node:vm');
      vm.Script = class extends vm.Script {
        constructor(source, options) { super(source, options); fs.appendFileSync('loaded.txt', source); }
      };`,
  });
  const input = [handshake(), message('tools/list', {}, 2)].map((line) => JSON.stringify(line)).join('\n');
  await run([], { input, cwd, env: { NODE_OPTIONS: '--require ./spy.cjs' } });
  const loaded = readFileSync(path.join(cwd, 'loaded.txt'), 'utf8');
  expect(['tools/list', 'server/discover', '/healthz'].filter((text) => loaded.includes(text))).toEqual(['tools/list']);
});
