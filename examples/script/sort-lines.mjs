// An ordinary script, which knows nothing of Pegboard: node sort-lines.mjs [--unique] FILE
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({ options: { unique: { type: 'boolean' } }, allowPositionals: true });
const [file] = positionals;

const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
const sorted = (values.unique ? [...new Set(lines)] : lines).sort(new Intl.Collator('en').compare);

writeFileSync(file, sorted.join(lineBreak) + lineBreak);
console.log(`Sorted ${sorted.length} lines.`);
