import { messageOf, ToolError } from '../core/errors.js';
import type { Environment } from '../core/host.js';
import { version } from '../generated/version.js';
import { helpText, UsageError } from './command.js';
import serve from './commands/serve.js';
import { parseFlags, type Flags } from './flags.js';
import { subcommands } from './subcommands.js';
import { print, printError } from './terminal.js';

const commonFlags: Flags = {
  help: { short: 'h', help: 'Show this help.' },
  version: { short: 'v', help: 'Show the version.' },
};

export async function main(argv: string[], env: Environment): Promise<void> {
  // A reader that has gone is no fault of ours.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const name = subcommands.has(argv[0] ?? '') ? argv[0] : undefined;
  const code = await run(name, name ? argv.slice(1) : argv, env).catch((error: unknown) => report(name, error));
  // Exit outright, so that no stray handle keeps a finished server alive, but only once its output is out.
  process.stdout.write('', () => process.exit(code));
}

async function run(name: string | undefined, argv: string[], env: Environment): Promise<number> {
  const command = (await subcommands.get(name ?? '')?.load())?.default ?? serve;
  const known = { ...command.flags, ...commonFlags };
  const { flags, positionals } = parseFlags(argv, known, env);
  if (flags.isOn('help'))
    print(
      helpText(
        command,
        known,
        name ? [] : [...subcommands].map(([name, { summary }]) => [name, summary]),
      ),
    );
  else if (flags.isOn('version')) print(version);
  else return command.run({ flags, positionals, env });
  return 0;
}

function report(name: string | undefined, error: unknown): number {
  if (error instanceof UsageError) {
    printError(`${error.message}\nSee: pegboard ${name ? `${name} ` : ''}--help`);
    return 2;
  }
  printError(error instanceof Error && !(error instanceof ToolError) ? String(error.stack) : messageOf(error));
  return 1;
}
