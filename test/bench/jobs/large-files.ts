import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { docx, paragraph, pdf } from '../../support/documents.js';
import { startPegboard } from '../client.js';
import { median, slowestPing } from '../measure.js';
import { appendLines, fillTree, sourceText, writeOrders } from '../samples.js';
import { scratchFolder } from '../scratch.js';

const MILLION = 1_000_000;

export default async function largeFiles() {
  const folder = scratchFolder();
  const at = (name) => path.join(folder, name);

  /** Three times, each in a new server: no cache helps, and the peak memory is this job's. */
  async function alone(job, tool, args, expected) {
    const runs = [];
    for (let run = 0; run < 3; run++) {
      const client = await startPegboard([folder]);
      const started = performance.now();
      let time;
      const ping = await slowestPing(client, async () => {
        await client.call(tool, typeof args === 'function' ? args(run) : args, expected);
        time = performance.now() - started;
      });
      runs.push([time, ping, client.megabytes('VmHWM')]);
      await client.stop();
    }
    const [time, ping, memory] = runs[0].map((_, figure) => Math.round(median(runs.map((run) => run[figure]))));
    console.log(`${job}: ${time} ms | slowest ping ${ping} ms | peak ${memory} MB`);
  }

  appendLines(at('app.log'), MILLION, (line) => `request ${line} `.padEnd(209, 'served in good time '));
  await alone('Line 1,000,000 of a 200 MB log', 'read_file', { path: 'app.log', offset: MILLION }, 'request 1000000 ');
  writeOrders(at('orders.csv'), MILLION);
  await alone('A million CSV rows', 'analyze_csv_file', { path: 'orders.csv' }, '"rows":1000000,');

  const lines = Array.from({ length: 50 }, (_, line) => `Line ${line} of a long report.`);
  writeFileSync(at('report.pdf'), pdf(Array(500).fill(lines)));
  await alone('A PDF of 500 pages', 'read_file', { path: 'report.pdf', tail: 1 }, 'Line 49');
  writeFileSync(
    at('report.docx'),
    docx(
      lines
        .map((line) => paragraph(line))
        .join('')
        .repeat(500),
    ),
  );
  await alone('A Word file of 25,000 paragraphs', 'read_file', { path: 'report.docx', tail: 1 }, 'Line 49');
  await alone('Counting 4 MB of text', 'analyze_text', { text: 'One two. '.repeat(450_000) }, '900000');

  writeFileSync(at('big.ts'), `${sourceText(MILLION)}// turn 0;`);
  const edit = (run) => ({ path: 'big.ts', edits: [{ oldText: `// turn ${run};`, newText: `// turn ${run + 1};` }] });
  await alone('Editing a million lines', 'edit_file', edit, '+// turn');

  fillTree(at('flat'), 100_000, 100_000, 'price\n');
  await alone('Listing 100,000 entries by size', 'list_directory', { path: 'flat', sortBy: 'size' }, 'needle.js');
  await alone(
    'A search that matches in 100,000 files',
    'search_content',
    { path: 'flat', pattern: 'price' },
    '100,000',
  );
}
