import { beforeAll, expect, test } from '@jest/globals';
import { tempFolder } from '../support/folders.js';
import { connect } from '../support/server.js';

const text = { type: 'string' };
const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const tagged = {
  oneOf: [object({ kind: { const: 'sms' }, phone: text }), object({ kind: { const: 'mail' }, email: text })],
};
const properties = {
  tagged,
  list: { type: 'array', items: tagged },
  nested: { anyOf: [tagged, { type: 'null' }] },
  untagged: { oneOf: [object({ url: text }), object({ host: text, mode: { enum: ['a', 'b'] } })] },
  size: { oneOf: [text, { type: 'integer', minimum: 1 }] },
};

let server;
beforeAll(async () => {
  const tool = {
    description: 'Notify.',
    type: 'object',
    properties,
    'x-tool': { effect: 'read', command: ['node', '-v'] },
  };
  server = await connect(['--tools', tempFolder({ 'notify.json': tool }), '--toolsets', 'none']);
});

test.each([
  [{ tagged: { kind: 'mail' } }, '"tagged.email" is required.'],
  [{ tagged: { kind: 'mail', phone: '1' } }, '"tagged.email" is required.'],
  [{ tagged: { kind: 'fax' } }, '"tagged.kind" must be one of "sms", "mail", not "fax".'],
  [{ tagged: { email: 'e' } }, '"tagged.kind" is required.'],
  [{ list: [{ kind: 'mail' }, { kind: 'sms' }] }, '"list[0].email" is required. "list[1].phone" is required.'],
  [{ nested: { kind: 'mail', email: 1 } }, '"nested.email" must be a string, not 1.'],
  [{ untagged: { host: 'h', mode: 'c' } }, '"untagged.mode" must be one of "a", "b", not "c".'],
  [
    { untagged: {} },
    '"untagged" must fit one of several forms. Either: "untagged.url" is required. Or: "untagged.host" is required. "untagged.mode" is required.',
  ],
  [{ untagged: { url: 'u', host: 'h', mode: 'a' } }, 'fits several.'],
  [{ size: 0.5 }, '"size" must be a string or an integer, as its schema has them, not 0.5.'],
  [{ size: -1 }, '"size" must be >= 1; it is -1.'],
])('%j is told of the branch that it means', async (args, message) => {
  const said = await server.fails('notify', args);
  expect(message.startsWith('"') ? said.replace(/^.*?Invalid arguments: /, '') : said.slice(-message.length)).toBe(
    message,
  );
});
