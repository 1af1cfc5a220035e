import type { Environment } from '../core/host.js';
import type { Flags, FlagValues } from './flags.js';
import { columns } from './terminal.js';

interface Invocation {
  flags: FlagValues;
  positionals: string[];
  env: Environment;
  /** The name of every subcommand. */
  commandNames: string[];
}

/** The default export of each file in `commands/`. */
export interface Command {
  /** What follows `pegboard` on the usage line. */
  usage: string;
  description: string;
  flags: Flags;
  examples: string[];
  /** Returns the exit code. A `ToolError` is shown as a message, and exits 1. */
  run(invocation: Invocation): number | Promise<number>;
}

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
