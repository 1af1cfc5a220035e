import type { Command } from './command.js';
import type { Flags } from './flags.js';
import { columns } from './terminal.js';

export function helpText(command: Command, flags: Flags, subcommands: [name: string, summary: string][]): string {
  const flagRows = Object.entries(flags).map(([name, { value, repeatable, help }]): [string, string] => [
    `--${name}${value ? ` ${value}` : ''}`,
    repeatable ? `${help} Repeatable.` : help,
  ]);
  return [
    `Usage: pegboard ${command.usage}`,
    command.description,
    ...(subcommands.length > 0 ? [`Commands:\n${columns(subcommands)}`] : []),
    `Flags (each has a twin variable, such as PEGBOARD_READ_ONLY):\n${columns(flagRows)}`,
    `Examples:\n${command.examples.map((example) => `  ${example}`).join('\n')}`,
  ].join('\n\n');
}
