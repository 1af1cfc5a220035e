import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { RawClient, startPegboard } from '../client.js';
import { filePeers } from '../file-peers.js';
import { compare, report, slowestPing } from '../measure.js';
import { scratchFolder } from '../scratch.js';

const textOf = (lines, ending = '\n') =>
  Array.from({ length: lines }, (_, line) => `export const value${line} = compute(${line}, 'item');${ending}`).join('');

export default async function edit() {
  const folder = scratchFolder();
  const clients = { pegboard: await startPegboard([folder]) };
  for (const [name, command] of Object.entries(filePeers)) {
    clients[name] = await new RawClient(command(folder)).handshake();
  }
  const fileOf = (name) => path.join(folder, `${name}.ts`);
  const each = (work) => Object.fromEntries(Object.keys(clients).map((name) => [name, work(name)]));

  /** Each call turns `marker` into its next form, so that it fails unless the call before really changed the file. */
  function editor(name, text, marker) {
    const middle = text.indexOf('\n', text.length / 2) + 1;
    const ending = text.includes('\r') ? '\r\n' : '\n';
    writeFileSync(
      fileOf(name),
      text.slice(0, middle) + marker(0).replaceAll('\n', ending) + ending + text.slice(middle),
    );
    let turn = 0;
    return () => {
      const edits = [{ oldText: marker(turn), newText: marker(++turn) }];
      return clients[name].call('edit_file', { path: fileOf(name), edits }, `+// turn ${turn};`);
    };
  }
  const oneLine = (turn) => `// turn ${turn};`;
  const twoLines = (turn) => `// above\n// turn ${turn};`;

  for (const [job, text, marker, calls] of [
    ['Edit a 200-line file', textOf(200), oneLine, 30],
    ['Edit a 20,000-line file', textOf(20_000), oneLine, 15],
    ['Edit two lines of a 20,000-line CRLF file', textOf(20_000, '\r\n'), twoLines, 15],
    ['Edit a 200,000-line file', textOf(200_000), oneLine, 3],
  ]) {
    await compare(
      job,
      each((name) => editor(name, text, marker)),
      { calls },
    );
  }

  for (const [job, lines, calls] of [
    ['Overwrite 4 KB', 90, 30],
    ['Overwrite 1 MB', 20_000, 5],
  ]) {
    const content = textOf(lines);
    const writer = (name) => () => clients[name].call('write_file', { path: fileOf(name), content }, `${name}.ts`);
    await compare(job, each(writer), { calls });
    for (const name of Object.keys(clients)) {
      if (readFileSync(fileOf(name), 'utf8') !== content) throw new Error(`${name} wrote something else.`);
    }
  }

  const editLarge = editor('pegboard', textOf(1_000_000), oneLine);
  report('Slowest ping while a 1,000,000-line file is edited', {
    pegboard: await slowestPing(clients.pegboard, editLarge),
  });
}
