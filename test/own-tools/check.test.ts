import { beforeAll, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from '../support/folders.js';
import { run } from '../support/server.js';
import { moduleTool, schemaFile, strings, toolFile } from '../support/tool-files.js';

const command = ['node'];
const withArgument = (schema, more) => toolFile({ command }, { a: schema }, more);
const withHttp = (http, args) => toolFile({ http: { url: 'https://api.test/', ...http } }, args);
const withUri = (uri) => schemaFile('x-resource', { uri, text: '' }, { a: 'string', 'b?': 'string' });
const filePath = { type: 'string', 'x-path': 'read' };
const doubling = Object.fromEntries(
  Array.from({ length: 25 }, (_, n) => [
    n,
    n === 24 ? {} : { anyOf: [0, 1].map(() => ({ $ref: `#/$defs/${n + 1}` })) },
  ]),
);

/** A file, what its one problem says, and the text on the line that the problem names. */
const ERRORS = {
  syntax: ['{\n  "description": "a"\n  "type": "object"\n}', 'Add a comma', '"type"'],
  backslash: ['{\n"x-tool": {\n"command": ["C:\\Programs"]}}', 'Write a backslash as \\\\', 'command'],
  latin1: [Buffer.from('{"description": "caf\xe9"}', 'latin1'), 'not valid utf-8'],
  too_large: [' '.repeat(2 ** 20 + 1), 'over the limit of 1 MB'],
  too_deep: ['['.repeat(100) + ']'.repeat(100), 'nested over 64'],
  far_too_deep: ['['.repeat(100_000), 'cannot be read'],
  data: [[1], 'keep it in a subfolder'],
  misplaced: [schemaFile('x-prompt', {}), 'belongs in the subfolder prompts'],
  'bad name': [toolFile({ command }), 'Rename the file'],
  add: [toolFile({ command }), 'taken by a built-in'],
  undescribed: [toolFile({ command }, {}, { description: undefined }), '"description" is required'],
  effect: [toolFile({ command, effect: 'delete' }), 'one of "read", "write", "destructive"', 'effect'],
  key: [toolFile({ command, timeout: 1 }), 'Did you mean "timeoutSeconds"?', 'timeout'],
  named: [toolFile({ command }, {}, { name: 'a' }), "the file's name is the name", '"name"'],
  wrapped: [toolFile({ command }, {}, { inputSchema: {} }), 'The file itself is the schema', 'inputSchema'],
  line: [toolFile({ command: 'ls -l' }), 'as in ["ls", "-l"]', 'command'],
  required_within: [withArgument({ required: true }), 'beside "properties"', 'true'],
  unbound: [toolFile({}), 'Add one of "module", "command", "http", "sql"', 'x-tool'],
  two_bindings: [toolFile({ command, http: { url: 'http://a' } }), 'both "command" and "http"', 'http'],
  beside: [toolFile({ http: { url: 'http://a' }, stdin: '' }), 'means nothing beside "http"', 'stdin'],
  type: [withArgument('text'), 'must be one of "string"', 'text'],
  keyword: [withArgument({ 'x-paths': 'read' }), 'Did you mean "x-path"?', 'x-paths'],
  async: [withArgument('string', { $async: true }), '"$async" is not a key', '$async'],
  id: [withArgument({ $id: 'a' }), '"$id" is not a key', '$id'],
  pattern: [withArgument({ pattern: '(' }), 'Invalid regular expression', 'pattern'],
  required: [withArgument('string', { required: ['aa'] }), 'Did you mean "a"?', 'required'],
  remote_ref: [withArgument({ $ref: 'https://api.test/a.json' }), 'not a schema in this file', '$ref'],
  circular_ref: [
    withArgument({ $ref: '#/$defs/n' }, { $defs: { n: { items: { $ref: '#/$defs/n' } } } }),
    'back to itself',
    '$ref',
  ],
  many_refs: [withArgument({ $ref: '#/$defs/0' }, { $defs: doubling }), 'over 10,000 schemas'],
  path_in_any_of: [withArgument({ anyOf: [filePath] }), 'would not be checked', 'x-path'],
  path_in_tuple: [withArgument({ prefixItems: [filePath] }), 'would not be checked', 'x-path'],
  path_in_map: [
    withArgument({ additionalProperties: { $ref: '#/$defs/p' } }, { $defs: { p: filePath } }),
    'would not be checked',
  ],
  path_in_output: [toolFile({ command, output: { type: 'object', properties: { filePath } } }), 'would not be checked'],
  path_untyped: [withArgument({ 'x-path': 'read' }), 'Give it "type": "string"', 'x-path'],
  path_written: [withArgument({ ...filePath, 'x-path': 'write' }), 'a path to write', 'effect'],
  path_written_beside_items: [
    withArgument({ ...filePath, 'x-path': 'write' }, { items: {} }),
    'a path to write',
    'effect',
  ],
  mask: [toolFile({ command, mask: { A: 'yes' } }), 'must be a boolean', '"A"'],
  placeholder: [toolFile({ command: ['node', 'x', '{{flie}}'] }, { file: 'string' }), 'Did you mean "file"?', 'flie'],
  condition: [toolFile({ command: ['node', { if: 'b', then: 'x' }] }), 'no argument "b"', '"if"'],
  program: [toolFile({ command: ['{{a}}'] }, { a: 'string' }), 'The program must be fixed', '{{a}}'],
  arrays: [toolFile({ command: ['node', '{{a}}{{b}}'] }, { a: strings, b: strings }), 'two arrays', '{{a}}'],
  host: [withHttp({ url: 'https://{{a}}.api.test/' }, { a: 'string' }), 'may not stand in the host', 'url'],
  after_host: [withHttp({ url: '${BASE}{{a}}' }, { a: 'string' }), 'may not stand in the host', 'url'],
  scheme: [withHttp({ url: 'api.test/a' }), 'does not begin with http://', 'url'],
  optional: [withHttp({ url: 'https://api.test/{{a}}' }, { 'a?': 'string' }), 'move it to "query"', 'url'],
  credential: [withHttp({ basicAuth: { username: '{{a}}' } }, { a: 'string' }), 'cannot be a credential', 'username'],
  pointer: [withHttp({ select: 'items' }), 'such as /messages', 'select'],
  bodies: [withHttp({ method: 'POST', json: {}, body: '' }), 'Keep one body', 'body'],
  method: [withHttp({ json: {} }), 'Add "method": "POST"', 'json'],
  no_handler: [toolFile({ module: './none.ts' }), 'The handler "./none.ts" is not', 'module'],
  bad_handler: [moduleTool('bad_handler', '')['bad_handler.json'], 'default export is not a function', 'module'],
  'prompts/placeholder': [
    schemaFile('x-prompt', { messages: [{ role: 'user', text: '{{a}}' }] }),
    'no argument "a"',
    'text',
  ],
  'resources/variable': [schemaFile('x-resource', { uri: 'a://{b}', text: '' }), 'no argument "b"', 'uri'],
  'resources/unclosed': [withUri('c://{a'), 'not a URI template', 'uri'],
  'resources/hyphen': [withUri('d://{a-b}'), 'not a URI template', 'uri'],
  'resources/prefix': [withUri('e://{a:3}'), 'Remove :3', 'uri'],
  'resources/matrix': [withUri('f://x{;a}'), 'Write ;a={a}', 'uri'],
  'resources/exploded': [withUri('g://{a*}'), 'no list can stand there', 'uri'],
  'resources/no_array': [withUri('h://x{/a*}'), 'not an array', 'uri'],
  'resources/after_query': [withUri('i://x{?a}/y'), 'End the URI with', 'uri'],
  'resources/two_queries': [withUri('j://x{?a}{?b}'), 'one "?"', 'uri'],
  'resources/no_query': [withUri('k://x{&a}'), 'one "?"', 'uri'],
  'resources/ambiguous': [withUri('l://{+a}{.b}'), 'cannot be told from', 'uri'],
  'resources/many_forms': [withUri(`m://x${'{/a}'.repeat(7)}`), 'over 64 forms', 'uri'],
  'resources/unreachable': [withUri('n://x{?b}'), '"a" is required, but the URI has no place', 'uri'],
  'resources/query_name': [withUri('o://{a}{?c}'), 'no argument "c"', 'uri'],
  'resources/shadowed': [withUri('greeting://{a}'), 'never read, as "greeting://{name}"', 'uri'],
  'resources/any_file': [
    schemaFile('x-resource', { uri: 'b://{b}', file: '{{b}}' }, { b: 'string' }),
    'any file',
    'file',
  ],
};

const WARNINGS = {
  unset: [withHttp({ url: '${NOT_SET}/a' }), 'NOT_SET is not set', 'url'],
  unset_program: [toolFile({ command: ['${NOT_SET}'] }), 'NOT_SET is not set', 'NOT_SET'],
  mask_name: [toolFile({ command: ['node', '${BASE}'], mask: { BAES: true } }), 'no variable "BAES"', 'BAES'],
  missing: [toolFile({ command: ['no-such-program'] }), 'Install it', 'no-such-program'],
  no_script: [toolFile({ command: ['node', 'none.mjs'] }), 'The script "none.mjs" was not found', 'none.mjs'],
  one_brace: [withHttp({ url: 'https://api.test/{id}' }, { id: 'string' }), 'Write it as {{id}}', 'url'],
  bare_variable: [withHttp({ headers: { a: 'Bearer $TOKEN' } }), 'write ${TOKEN}', 'Bearer'],
  unsplit: [toolFile({ command: ['node --version'] }), 'an element of its own', '--version'],
  code: [toolFile({ command: ['node', '-e', 'f("{{a}}")'] }, { a: 'string' }), 'would be run as code', '{{a}}'],
  any_folder: [toolFile({ command, cwd: '{{a}}' }, { a: 'string' }), 'Mark it with "x-path"', 'cwd'],
  description: [withArgument({ type: 'string', description: undefined }), '"a" has no description', '"a"'],
  default: [withArgument({ type: 'integer', default: 'x' }), 'default of "a" must be integer', 'default'],
  types: [withArgument({ type: ['string', 'null'] }), 'reject a list of types', 'type'],
  items: [withArgument('array'), 'reject an array without "items"', 'array'],
  root: [withArgument('string', { oneOf: [{}] }), 'reject "oneOf" at the top', 'oneOf'],
  ['long'.repeat(14)]: [toolFile({ command }), 'so long a name'],
  repeated: [JSON.stringify(toolFile({ command })).replace('{', '{"type": 1,\n'), 'given twice', 'description'],
};

const cases = (table, warning) => Object.entries(table).map(([name, row]) => ({ name, row, warning }));
const all = [...cases(ERRORS), ...cases(WARNINGS, true)];
let folder, checked;

beforeAll(async () => {
  const files = Object.fromEntries(all.map(({ name, row: [file] }) => [`${name}.json`, file]));
  folder = tempFolder({ ...files, 'bad_handler.mjs': 'export const a = 1;' });
  checked = await run(['check', folder, '--json'], { env: { BASE: 'https://api.test' } });
});

test.each(all)('reports $name', ({ name, row: [, says, onLine], warning }) => {
  const file = path.join(folder, `${name}.json`);
  const problems = JSON.parse(checked.stdout).problems.filter((problem) => problem.file === file);
  expect(problems.map(({ message, fix }) => `${message} ${fix}`)).toEqual([expect.stringContaining(says)]);
  expect(problems[0].warning).toBe(warning);
  if (onLine) expect(readFileSync(file, 'utf8').split('\n')[problems[0].line - 1]).toContain(onLine);
});

test('prints file, line and fix, and exits 1', async () => {
  const cwd = tempFolder({ 'tools/a.json': ERRORS.syntax[0] });
  expect(await run(['check', 'tools', 'none'], { cwd })).toMatchObject({
    code: 1,
    stdout: `none: error: There is no such folder. Name a folder of tool files. "pegboard new" starts one.
${path.join('tools', 'a.json')}:3: error: This is not JSON: comma expected at "type". Add a comma before this.
1 file checked: 2 errors, 0 warnings.\n`,
  });
});
