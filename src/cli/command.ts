import type { Environment } from '../core/host.js';
import type { Flags, FlagValues } from './flags.js';

export interface Invocation {
  flags: FlagValues;
  positionals: string[];
  env: Environment;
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

/** A mistake on the command line. It exits 2, and points to `--help`. */
export class UsageError extends Error {}
