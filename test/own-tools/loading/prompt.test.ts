import { expect, test } from '@jest/globals';
import { tempFolder } from '../../support/folders.js';
import { connect, nextArguments } from '../../support/server.js';
import { schemaFile } from '../../support/tool-files.js';

const textOf = ({ content }) => content.text ?? content.resource.text;
const sizeOf = (messages) => Buffer.byteLength(messages.map(textOf).join(''));

async function serve(keys, files = {}) {
  const tools = tempFolder({ 'prompts/mine.json': schemaFile('x-prompt', keys, { value: 'string' }), ...files });
  const folder = tempFolder({ 'long.txt': 'a line\n'.repeat(1000) });
  const { client } = await connect([folder, '--tools', tools, '--max-result-bytes', '2000']);
  return async (value) => (await client.getPrompt({ name: 'mine', arguments: { value } })).messages;
}

test('long messages are cut to one result, and a short instruction after them stays whole', async () => {
  const get = await serve({
    messages: ['{{value}}', '{{value}}', 'Sum it up.'].map((text) => ({ role: 'user', text })),
  });
  const messages = await get('é'.repeat(5000));
  expect(sizeOf(messages)).toBeLessThanOrEqual(2000);
  const cut = expect.stringContaining('[Cut: the whole is 10,000 bytes');
  expect(messages.map(textOf)).toEqual([cut, cut, 'Sum it up.']);
});

test('embedded files share the room, and each says how to read on', async () => {
  const file = { role: 'user', file: '{{value}}' };
  const messages = await (await serve({ messages: [file, file, { role: 'user', text: 'Compare.' }] }))('long.txt');
  expect(sizeOf(messages)).toBeLessThanOrEqual(2000);
  expect(messages.slice(0, 2).map((message) => nextArguments(textOf(message)).path)).toEqual(['long.txt', 'long.txt']);
});

test("a handler's messages are bounded together, and too many are refused", async () => {
  const code = `export default ({ value }) => Array(Number(value)).fill({ role: 'user', content: 'x'.repeat(1500) });`;
  const get = await serve({ module: './mine.mjs' }, { 'prompts/mine.mjs': code });
  expect(sizeOf(await get('3'))).toBeLessThanOrEqual(2000);
  await expect(get('100')).rejects.toThrow('150,000 bytes, over the limit of 2,000 bytes');
});
