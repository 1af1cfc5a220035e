import { ToolError } from '../../core/errors.js';
import { clipBytes } from '../../core/text.js';
import type { Host } from '../host.js';
import { runProcess, type Command } from '../process/run.js';

export interface Query {
  pattern: string;
  literal?: boolean;
  ignoreCase?: boolean;
  /** A name from the WHATWG Encoding Standard. A UTF-16 byte order mark outranks it. */
  encoding?: string;
}

const BINARY_HINT = 'Binary files are not searched.';

/** Each path that ripgrep prints is `./`, a key and a NUL. */
const ALWAYS = ['--no-config', '--color=never', '--with-filename', '--null', '--path-separator=/', '--crlf'];

/**
 * Searches `keys` under `cwd`, where the empty key is the folder itself. Resolves with the keys of what could not be
 * read. They may be hidden ones, so ripgrep's own words about files are never passed on.
 */
export async function runRipgrep(
  host: Host,
  { pattern, literal, ignoreCase, encoding }: Query,
  { flags, keys, ...command }: { flags: string[]; keys: string[] } & Pick<Command, 'cwd' | 'signal' | 'onOutput'>,
): Promise<string[]> {
  if (pattern.includes('\0')) throw badPattern('it holds a NUL', BINARY_HINT);
  const args = [
    ...ALWAYS,
    ...flags,
    ...(literal ? ['--fixed-strings'] : []),
    ...(ignoreCase ? ['--ignore-case'] : []),
    ...(encoding ? [`--encoding=${encoding}`] : []),
    ...spellingsOf(pattern, literal).flatMap((spelling) => ['--regexp', spelling]),
    ...['--', ...keys.map((key) => `./${key}`)],
  ];
  const { code, stopped, stderr } = await runProcess(host, { program: await ripgrepProgram(), args, ...command });
  const complaints = `\n${stderr.toString().trimEnd()}`.split('\nrg: ').slice(1);
  const unreadable = complaints.flatMap((complaint) => /^\.\/(.*?): [^/]*$/s.exec(complaint)?.[1] ?? []);
  if (stopped || code === 0 || code === 1 || (code === 2 && unreadable.length > 0)) return unreadable;
  throw failure(complaints[0] ?? '');
}

/** Text from macOS may hold an é as two characters. In a class or before a repetition, two would mean something else. */
function spellingsOf(pattern: string, literal = false): string[] {
  if (!literal && /\[|\P{ASCII}[?*+{]/u.test(pattern)) return [pattern];
  return [...new Set([pattern, pattern.normalize('NFC'), pattern.normalize('NFD')])];
}

async function ripgrepProgram(): Promise<string> {
  try {
    return (await import('@vscode/ripgrep')).rgPath;
  } catch {
    // An install without optional dependencies, or on a rare platform, can use the user's own.
    return 'rg';
  }
}

function badPattern(reason: string, hint: string): ToolError {
  return new ToolError('invalid_arguments', `The "pattern" cannot be used: ${clipBytes(reason, 200)}.`, hint);
}

function failure(complaint: string): ToolError {
  if (complaint.startsWith('the literal'))
    return badPattern('it holds a line break', 'Lines are searched one at a time.');
  if (complaint.startsWith('pattern contains')) return badPattern('it holds a NUL', BINARY_HINT);
  if (/^compiled regex exceeds/i.test(complaint)) return badPattern('it is too large', 'Use fewer repetitions.');
  const reason = complaint.startsWith('regex parse error') && /^error: (.*)$/m.exec(complaint)?.[1];
  if (reason && reason.endsWith('not supported')) return badPattern(reason, 'Search for the text alone.');
  if (reason)
    return badPattern(reason, 'Escape with a backslash, or set literal: true to search for the text as it is.');
  return new ToolError('failed', 'ripgrep ended before it had finished the search.');
}
