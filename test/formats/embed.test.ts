import { beforeAll, expect, test } from '@jest/globals';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { docx, paragraph } from '../support/documents.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { connect, nextArguments } from '../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder({ 'app.log': '' });
  server = await connect([folder, '--log-file', path.join(folder, 'app.log')]);
});

async function resource(name, contents, uri = pathToFileURL(path.join(folder, name)).href) {
  writeFiles(folder, { [name]: contents });
  return (await server.client.readResource({ uri })).contents[0];
}
const log = async (contents) => (await resource('app.log', contents, 'log://app')).text;

test('a long text gives its start, and read_file goes on from there', async () => {
  const { text, mimeType } = await resource('long.md', `${'line\n'.repeat(10_000)}end`);
  expect(mimeType).toBe('text/markdown');
  expect(await server.ok('read_file', nextArguments(text))).toMatch(/^line\n[^]*end$/);
});

test('a prompt holds a document as text', async () => {
  writeFiles(folder, { 'a.docx': docx(paragraph('Hello')) });
  const { messages } = await server.client.getPrompt({ name: 'analyze_file', arguments: { filepath: 'a.docx' } });
  expect(messages[1].content.resource).toMatchObject({ mimeType: 'text/plain', text: 'Hello' });
});

test('an image or a small binary file is a blob, and a large one is refused', async () => {
  const gif = Buffer.from('47494638396101000100800000000000ffffff2c00000000010001000002024401003b', 'hex');
  expect(await resource('a.gif', gif)).toMatchObject({ mimeType: 'image/gif', blob: gif.toString('base64') });
  expect(await resource('a.bin', Buffer.of(1, 0, 2))).toMatchObject({ blob: 'AQAC' });
  await expect(resource('a.bin', Buffer.alloc(2e6))).rejects.toThrow(/binary file of 1.9 MB.*over the limit/);
});

test('invalid text is refused', async () => {
  await expect(resource('old.txt', Buffer.of(0xe9, 0x21))).rejects.toThrow(/not valid utf-8/);
});

test('a log that is caught in the middle of a character is read, and says so', async () => {
  expect(await log(Buffer.from('done\n語').subarray(0, -1))).toMatch(/^\[.* not valid utf-8\.\]\ndone\n\ufffd$/);
});

test('a log whose last line is huge gives a part of it', async () => {
  expect(await log(`a\n${'x'.repeat(100_000)}`)).toMatch(/^\[The last 1 line .*\nx{30000,}\n\[Line 2 is cut/);
});
