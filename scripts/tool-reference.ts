// Usage: npm run docs [-- --check]. Writes docs/tools.md from schemas/, or fails if it is stale.
import { readFileSync, writeFileSync } from 'node:fs';
import type { Schema } from '../src/core/schema.js';
import type { ToolFile } from '../src/own-tools/entries.js';
import { readBuiltinSchemas } from './build/schema-files.js';

const FILE = 'docs/tools.md';
const ORDER = ['files', 'weather', 'basics', 'database', 'git'];
const EFFECTS = { read: 'Changes nothing.', write: 'Makes changes.', destructive: 'May overwrite or remove.' };

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((option) => `\`${String(option)}\``).join(', ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ');
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema['x-path'] ? 'path' : String(schema.type ?? 'any value');
}

function argumentRows({ properties = {}, required = [] }: Schema, prefix = ''): string[] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const absent = schema.default === undefined ? '' : `\`${JSON.stringify(schema.default)}\``;
    const cells = [
      `\`${prefix}${name}\``,
      typeOf(schema),
      required.includes(name) ? 'required' : absent,
      schema.description ?? '',
    ];
    return [
      `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`,
      ...argumentRows(schema.items ?? {}, `${name}[].`),
    ];
  });
}

function toolSection(name: string, file: ToolFile): string[] {
  const { effect, output, timeoutSeconds } = file['x-tool'];
  const fields = Object.keys(output?.properties ?? {}).map((field) => `\`${field}\``);
  const rows = argumentRows(file);
  return [
    `### ${name}`,
    [file.description, EFFECTS[effect], timeoutSeconds && `Time limit: ${timeoutSeconds} s.`].filter(Boolean).join(' '),
    ...(rows.length > 0 ? [['| Argument | Type | Default | |', '|---|---|---|---|', ...rows].join('\n')] : []),
    ...(fields.length > 0 ? [`Its data has ${fields.join(', ')}.`] : []),
  ];
}

const toolsets = Object.entries(readBuiltinSchemas().toolsets).sort(([a], [b]) => ORDER.indexOf(a) - ORDER.indexOf(b));
const text = [
  '# Built-in tools',
  '<!-- Generated from schemas/tools/ by `npm run docs`. -->',
  '`files`, `weather` and `basics` are on by default. `--database` turns on `database`, and `--toolsets` chooses the rest.',
  ...toolsets.flatMap(([toolset, files]) => [
    `## ${toolset}`,
    ...Object.entries(files).flatMap(([name, file]) => toolSection(name, file as ToolFile)),
  ]),
].join('\n\n');

if (!process.argv.includes('--check')) writeFileSync(FILE, `${text}\n`);
else if (readFileSync(FILE, 'utf8') !== `${text}\n`) throw new Error(`${FILE} is stale. Run: npm run docs`);
