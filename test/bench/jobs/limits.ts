import { truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { docx, paragraph } from '../../support/documents.js';
import { startPegboard } from '../client.js';
import { scratchFolder } from '../scratch.js';

const MB = 1024 * 1024;
const HEAP_MB = 256;

function writeTools(folder) {
  const tool = (name, script) => {
    const properties = { amount: { type: 'integer', description: 'How much.' } };
    const command = [process.execPath, '-e', script, '{{amount}}'];
    const file = { description: name, type: 'object', properties, 'x-tool': { effect: 'read', command } };
    writeFileSync(path.join(folder, `${name}.json`), JSON.stringify(file));
  };
  tool(
    'print',
    'let left = +process.argv[1]; (function more() { if (left--) process.stdout.write("x".repeat(2 ** 20), more); })()',
  );
  tool('wait', 'setTimeout(() => console.log("done"), process.argv[1] * 1000)');
}

/** Each limit from just below and from far above, in a new server with a capped heap, which must then still answer. */
export default async function limits() {
  const [folder, tools] = [scratchFolder(), scratchFolder()];
  writeTools(tools);
  const at = (name) => path.join(folder, name);
  writeFileSync(at('63.txt'), `${'A line of some text\n'.repeat((63 * MB) / 20)}end`);
  writeFileSync(at('huge.txt'), `${'text\n'.repeat(2000)}end`);
  truncateSync(at('huge.txt'), 4096 * MB);
  const words = paragraph('word '.repeat(200));
  for (const size of [60, 400]) writeFileSync(at(`${size}.docx`), docx(words.repeat((size * MB) / words.length)));

  const call = (name, args) => (client) => client.request('tools/call', { name, arguments: args }).then(JSON.stringify);
  const edit = (path) => call('edit_file', { path, edits: [{ oldText: 'end', newText: 'fin' }] });
  const nested = (depth) => (client) =>
    client.request('ping', JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`)).then(() => 'pong');
  const flood = (client) =>
    Promise.all(Array.from({ length: 50_000 }, () => client.call('greet', { name: 'A' }, 'Hello')));
  const overlong = async (client) => {
    const refusal = client.replyTo(null);
    for (let sent = 0; sent < 1024; sent++)
      await new Promise((written) => client.child.stdin.write('x'.repeat(MB), written));
    client.child.stdin.write('\n');
    return (await refusal).error.message;
  };

  for (const [job, work, expected] of [
    ['A message of 31 MB', call('write_file', { path: 'new.txt', content: 'x'.repeat(31 * MB) }), 'Created'],
    ['A message of 1 GB', overlong, 'limit of 32 MB'],
    ['Nested 64 deep', nested(63), 'pong'],
    ['Nested 3,000 deep', nested(3000), 'limit of 64'],
    ['A result from 63 MB', call('read_file', { path: '63.txt' }), 'next part'],
    ['A command that prints 15 MB', call('print', { amount: 15 }), 'xxxx'],
    ['A command that prints without end', call('print', { amount: 1e9 }), '16 MB'],
    ['A call of 28 s', call('wait', { amount: 28 }), 'done'],
    ['A call of an hour', call('wait', { amount: 3600 }), 'limit of 30 s'],
    ['50,000 calls at once', flood, 'Hello'],
    ['Editing 63 MB', edit('63.txt'), '+fin'],
    ['Editing 4 GB', edit('huge.txt'), '64 MB'],
    ['A document that unpacks to 60 MB', call('read_file', { path: '60.docx' }), 'word word'],
    ['A document that unpacks to 400 MB', call('read_file', { path: '400.docx' }), '64 MB'],
  ]) {
    const client = await startPegboard([folder, '--tools', tools], { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` });
    const started = performance.now();
    const answer = String(await work(client).catch((error) => error.message));
    const time = Math.round(performance.now() - started);
    if (!answer.includes(expected)) throw new Error(`${job} did not give ${expected}: ${answer.slice(0, 300)}`);
    await client.call('greet', { name: 'Ada' }, 'Hello');
    console.log(`${job}: ${time} ms | peak ${Math.round(client.megabytes('VmHWM'))} MB`);
    await client.stop();
  }
}
