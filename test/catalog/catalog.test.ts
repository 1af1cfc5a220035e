import { expect, test } from '@jest/globals';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../support/folders.js';
import { connect, projectFolder } from '../support/server.js';

const toolsFolder = path.join(projectFolder, 'schemas/tools');
const toolsets = readdirSync(toolsFolder);
const fileOf = (toolset, name) => JSON.parse(readFileSync(path.join(toolsFolder, toolset, `${name}.json`), 'utf8'));
const namesIn = (toolset) => readdirSync(path.join(toolsFolder, toolset)).map((file) => path.basename(file, '.json'));
const everything = ['--toolsets', toolsets.join(), '--database', 'a=sqlite:a.db'];
const listed = async (args) => (await (await connect(args)).client.listTools()).tools;

function* schemasWithin(schema) {
  yield schema;
  for (const inner of [...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? []), schema.items]) {
    if (inner) yield* schemasWithin(inner);
  }
}

test('every schema file is listed, described, and written so that every client takes it', async () => {
  const tools = await listed(everything);
  expect(tools.map((tool) => tool.name).sort()).toEqual(toolsets.flatMap(namesIn).sort());
  const faults = tools.flatMap(({ name, title, inputSchema, outputSchema = {} }) => {
    const all = [...schemasWithin(inputSchema), ...schemasWithin(outputSchema)];
    const checks = {
      'has no title': !title,
      'takes unknown arguments': inputSchema.additionalProperties !== false,
      'has an argument with no description': Object.values(inputSchema.properties).some((one) => !one.description),
      'takes "" for an optional text, which a model means as absent': Object.entries(inputSchema.properties).some(
        ([key, one]) => one.type === 'string' && !one.enum && !one.minLength && !inputSchema.required?.includes(key),
      ),
      'has a choice at its root': ['oneOf', 'anyOf', 'allOf'].some((keyword) => keyword in inputSchema),
      'shows a private keyword': all.some((one) => Object.keys(one).some((key) => /^(\$|x-)/.test(key))),
      'has a list of types': all.some((one) => Array.isArray(one.type)),
      'has an array without items': all.some((one) => one.type === 'array' && !one.items),
    };
    return Object.keys(checks).flatMap((fault) => (checks[fault] ? [`${name} ${fault}`] : []));
  });
  expect(faults).toEqual([]);
});

test('a model that fills in every optional argument gets what it meant', async () => {
  const { ok } = await connect([tempFolder({ 'a.txt': 'one\ntwo\n' })]);
  const filled = { offset: 1, limit: 5000, head: 5000, tail: 0, skipBytes: 0, encoding: '', wait_for_previous: true };
  expect(await ok('read_file', { path: 'a.txt', ...filled })).toBe('one\ntwo\n');
  expect(await ok('read_file', { path: 'a.txt', ...filled, offset: 0, limit: 0, head: 0, tail: 1 })).toBe('two\n');
  expect(await ok('read_file', { path: 'a.txt', head: 'null', encoding: 'null' })).toBe('one\ntwo\n');
  const search = { path: '', glob: '', excludePatterns: [], contextLines: 0, encoding: '', limit: 0, cursor: '' };
  expect(await ok('search_content', { pattern: 'two', ...search })).toBe(
    await ok('search_content', { pattern: 'two' }),
  );
});

test('the default list fits its budget', async () => {
  const tools = await listed([]);
  expect(tools.length).toBeLessThan(40);
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThanOrEqual(34_000);
});

test('--toolsets chooses the tools, prompts and resources', async () => {
  const { client } = await connect(['--toolsets', 'basics']);
  expect((await client.listTools()).tools.map((tool) => tool.name).sort()).toEqual(namesIn('basics').sort());
  expect((await client.listPrompts()).prompts).toEqual([]);
  expect((await client.listResourceTemplates()).resourceTemplates.map((one) => one.uriTemplate)).toEqual([
    'greeting://{name}',
  ]);
});

test('--read-only neither lists nor calls a tool that changes things', async () => {
  const { client, call } = await connect([...everything, '--read-only']);
  const { tools } = await client.listTools();
  const reading = toolsets.flatMap((toolset) =>
    namesIn(toolset).filter((name) => fileOf(toolset, name)['x-tool'].effect === 'read'),
  );
  expect(tools.map((tool) => tool.name).sort()).toEqual(reading.sort());
  expect(tools.every((tool) => tool.annotations.readOnlyHint)).toBe(true);
  await expect(call('write_file', { path: 'a', content: '' })).rejects.toThrow('--read-only');
});

test('a greeting decodes the name in its URI', async () => {
  const { client } = await connect();
  const uri = 'greeting://Ada%20L%C3%B8v%2F%7B%7Bname%7D%7D';
  expect((await client.readResource({ uri })).contents).toEqual([
    { uri, mimeType: 'text/plain', text: 'Hello, Ada Løv/{{name}}!' },
  ]);
  await expect(client.readResource({ uri: 'greeting://100%' })).rejects.toThrow(/-32602.*percent-encoding/);
});
