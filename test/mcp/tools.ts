import { readFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from '../support/folders.js';
import { eventually } from '../support/server.js';

const handlers = {
  // Runs until its file `ID.go` appears, and leaves a file for each thing that happens to it.
  hold: `async ({ id }, { signal, progress }) => {
    fs.writeFileSync('../marks/' + id + '.started', '');
    progress(1, 1, id);
    while (!fs.existsSync('../marks/' + id + '.go') && !signal.aborted) await new Promise((go) => setTimeout(go, 10));
    if (signal.aborted) fs.writeFileSync('../marks/' + id + '.cancelled', '');
    return 'held ' + id;
  }`,
  chatter: `(_, { log }) => (log('debug', 'detail'), log('error', 'trouble'), 'said')`,
  sound: `(_, { audio }) => audio('AAAA', 'audio/wav')`,
  interview: `async (_, { ask }) => {
    const { content } = await ask(form('Name?'));
    const reply = await ask({ kind: 'completion', params: { messages: [], maxTokens: 1 } });
    return content.value + ' ' + reply.content.text;
  }`,
  confirm: `async ({ id }, { ask }) => (await ask(form('Delete ' + id + '?'))).action`,
  charge: `async ({ id }, { ask }) => (fs.appendFileSync('../marks/' + id + '.charged', 'x'), await ask(form('More?')))`,
  order: `async ({ id }, { ask }) => (await ask(form('Sure?')), fs.appendFileSync('../marks/' + id + '.charged', 'x'), 'ordered')`,
};
const settings = { charge: { effect: 'write' }, order: { effect: 'write', asksFirst: true } };
const PREAMBLE = `import fs from 'node:fs';
const form = (message) => ({
  kind: 'input',
  params: { message, requestedSchema: { type: 'object', properties: { value: { type: 'string' } } } },
});`;

export const note = (text) => ({ description: 'A note.', type: 'object', 'x-resource': { uri: 'note://a', text } });

/** A folder of tools that take time, report progress, log and ask. */
export function talkativeTools() {
  const root = tempFolder({ 'marks/': '', 'tools/resources/note.json': note('first') });
  const folder = path.join(root, 'tools');
  for (const [name, handler] of Object.entries(handlers)) {
    writeFiles(folder, {
      [`${name}.mjs`]: `${PREAMBLE}\nexport default ${handler};`,
      [`${name}.json`]: {
        description: 'A tool for a test.',
        type: 'object',
        properties: { id: { type: 'string', description: 'Names this call.' } },
        'x-tool': { effect: 'read', module: `./${name}.mjs`, ...settings[name] },
      },
    });
  }
  const mark = (name) => path.join(root, 'marks', name);
  return {
    folder,
    flags: ['--tools', folder],
    /** Resolves with the mark's text once it is there. */
    marked: (name) => eventually(() => readFileSync(mark(name), 'utf8')),
    release: (id) => writeFiles(root, { [`marks/${id}.go`]: '' }),
  };
}
