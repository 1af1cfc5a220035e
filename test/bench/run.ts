// Usage: npm run bench [-- JOB…], where a job is a file of jobs/. docs/performance.md has the method.
import { readdirSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { cleanUp } from './scratch.js';

const all = readdirSync(new URL('jobs', import.meta.url)).map((file) => path.basename(file, '.ts'));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : all;

console.log(`Node ${process.version}, ${os.availableParallelism()} cores, ${os.cpus()[0]?.model}`);
for (const name of wanted) {
  if (!all.includes(name)) throw new Error(`No job is named ${name}. There are: ${all.join(', ')}.`);
  console.log(`\n## ${name}`);
  try {
    await (await import(`./jobs/${name}.js`)).default();
  } finally {
    await cleanUp();
  }
}
