import { count } from '../core/text.js';
import { shellQuote } from '../own-tools/bindings/command/shell-word.js';
import { textsIn } from '../own-tools/bindings/template-mistakes.js';
import { tagsOf, type Operation } from '../own-tools/openapi/operations.js';
import type { Saved } from '../own-tools/openapi/save.js';
import type { Imported } from '../own-tools/openapi/tool-file.js';
import { parseTemplate } from '../own-tools/placeholders.js';
import { columns } from './terminal.js';

/** More tools than this are too many for some clients, and for a model to choose from. */
const MANY_TOOLS = 40;

export function listing(operations: Operation[]): string {
  const row = (one: Operation): [string, string] => [
    one.name,
    `${one.method} ${one.path}  ${tagsOf(one).join(', ')}`.trim(),
  ];
  return columns(operations.map(row)).split('\n').map(printable).join('\n');
}

export function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [[title, ...lines.map((line) => `  ${printable(line)}`)].join('\n')];
}

export function outcome(tools: Imported[], { written, unchanged, kept }: Saved, folder: string): string[] {
  const same = unchanged.length > 0 ? ` ${count(unchanged.length, 'other was', 'others were')} up to date.` : '';
  const many =
    tools.length > MANY_TOOLS ? ' That is many for a model to choose from: --tag and --name import fewer.' : '';
  return [
    ...section(
      'Imported in part:',
      tools.flatMap(({ name, leftOut }) => leftOut.map((what) => `${name}, without ${what}`)),
    ),
    ...section('Kept, as they were edited or are not from this API (--overwrite replaces them):', kept),
    `Wrote ${count(written.length, 'tool')} to ${folder}.${same}${many}`,
    ...section('They read these environment variables:', variablesOf(tools)),
    `Next:\n  pegboard check ${shellQuote(folder)}`,
  ];
}

function variablesOf(tools: Imported[]): string[] {
  const lines = new Set<string>();
  const value = (name: string, fallback?: string): string => {
    lines.add(`${name} (${fallback === undefined ? 'must be set' : `default: ${fallback}`})`);
    return '';
  };
  for (const [text] of tools.flatMap(({ http }) => textsIn(http, []))) parseTemplate(text, { value });
  return [...lines].sort();
}

/** A document's text must not reach the terminal as a command to it. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}
