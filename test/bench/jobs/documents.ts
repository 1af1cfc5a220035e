// Needs Linux, Debian's pdfgrep, and CORPUS: a folder whose corpus/ holds real files in pdf/, docx/, xlsx/ and other/.
import { execFile } from 'node:child_process';
import { appendFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { startPegboard } from '../client.js';
import { compareFigures, report, slowestPing } from '../measure.js';
import { scratchFolder } from '../scratch.js';

const SEARCH = { pattern: 'total', ignoreCase: true };

function corpusFiles(kinds) {
  return kinds.flatMap((kind) => {
    const folder = path.join(process.env.CORPUS, 'corpus', kind);
    const files = readdirSync(folder).map((name) => path.join(folder, name));
    return files.filter((file) => !file.endsWith('.tsv') && statSync(file).isFile());
  });
}

/** A folder of `amount` documents, which are `files` over and over, each round in a folder of its own. */
function folderOf(files, amount) {
  const root = scratchFolder();
  for (let index = 0; index < amount; index++) {
    const folder = path.join(root, `round-${Math.floor(index / files.length)}`);
    const file = files[index % files.length];
    mkdirSync(folder, { recursive: true });
    const copy = path.join(folder, path.basename(file));
    writeFileSync(copy, readFileSync(file));
    // pdfgrep caches by contents, and would extract equal copies only once.
    if (file.endsWith('.pdf')) appendFileSync(copy, `\n%${index}\n`);
  }
  return root;
}

async function timeOf(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Goes on until no document is left. */
async function searchAll(server, args = SEARCH) {
  const text = await server.call('search_content', args, 'matching lines in');
  if (text.includes('left to search')) await searchAll(server, JSON.parse(/ with (\{.*\})/.exec(text)[1]));
}

/** The time of one search, on a server that has answered nothing but the handshake. */
async function onNewServer(folder, state) {
  const server = await startPegboard([folder], { PEGBOARD_STATE_DIR: state });
  const time = await timeOf(() => searchAll(server));
  await server.stop();
  return time;
}

function pdfgrep(folder, cache) {
  const args = ['--cache', '--recursive', '--page-number', '--ignore-case', SEARCH.pattern, folder];
  const options = { env: { ...process.env, XDG_CACHE_HOME: cache }, maxBuffer: Infinity };
  // It exits with an error if any file is encrypted or corrupt.
  return new Promise((resolve, reject) => {
    execFile('pdfgrep', args, options, (error, stdout) => (/total/i.test(stdout) ? resolve() : reject(error)));
  });
}

async function besidePdfgrep() {
  const files = corpusFiles(['pdf']);
  const amount = files.length * Math.round(300 / files.length);
  const folder = folderOf(files, amount);
  let state, cache;
  const first = {
    Pegboard: () => onNewServer(folder, (state = scratchFolder())),
    pdfgrep: () => timeOf(() => pdfgrep(folder, (cache = scratchFolder()))),
  };
  await compareFigures(`First search of ${amount} PDFs`, first, { rounds: 1 });
  const later = { Pegboard: () => onNewServer(folder, state), pdfgrep: () => timeOf(() => pdfgrep(folder, cache)) };
  await compareFigures(`Later search of ${amount} PDFs, on a new server`, later, { rounds: 7 });
}

async function mixedDocuments() {
  const files = corpusFiles(['pdf', 'docx', 'xlsx', 'other']);
  // Spread evenly, so that both amounts have the same mix.
  const sample = Array.from({ length: 150 }, (_, index) => files[Math.floor((index * files.length) / 150)]);
  for (const amount of [300, 3000]) {
    const server = await startPegboard([folderOf(sample, amount)]);
    for (const turn of ['First', 'Later']) {
      let time;
      const ping = await slowestPing(server, async () => (time = await timeOf(() => searchAll(server))));
      report(`${turn} search of ${amount} mixed documents`, { Pegboard: time });
      report('  slowest ping meanwhile', { Pegboard: ping });
    }
    report('  peak memory', { Pegboard: server.megabytes('VmHWM') }, 'MB');
    await server.stop();
  }
}

export default async function documents() {
  if (!process.env.CORPUS) return console.log('Skipped: CORPUS is not set.');
  await besidePdfgrep();
  await mixedDocuments();
}
