import { createRequire } from 'node:module';
import path from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { lazy } from '../../../core/concurrency.js';
import { attempt, ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import { clipBytes } from '../../../core/text.js';
import { runProcess, type ProcessOptions } from '../../../system/process/run.js';
import { runSpooled } from '../../../system/process/spool.js';
import { spellingsOf } from './spellings.js';

export interface SearchQuery {
  pattern: string;
  literal?: boolean;
  ignoreCase?: boolean;
  /** A name from the WHATWG Encoding Standard. A UTF-16 byte order mark outranks it. */
  encoding?: string;
}

/** Windows takes a command line of 32,767 characters at most. */
const MAX_BATCH_CHARACTERS = 16_000;
/** ripgrep's reason for refusing a pattern may quote all of it. */
const MAX_REASON_BYTES = 200;

/** The name under which ripgrep is told the extensions of documents. */
export const DOCUMENT_TYPE = 'document';

const SKIPPED_FILE = new RegExp(
  String.raw`^rg: DEBUG\|[^ ]*: ignoring \.[\\/](.*): (?:found binary data at offset \d+\s*$|` +
    String.raw`Ignore\(IgnoreMatch\(Types\(Glob\(Matched \{ def: FileTypeDef \{ name: "${DOCUMENT_TYPE}")`,
  's',
);

const BINARY_HINT = 'Binary files are not searched.';

/** Each path that ripgrep prints is `./`, a key and a NUL. */
const BASE_FLAGS = ['--no-config', '--color=never', '--with-filename', '--null', '--path-separator=/', '--crlf'];

/** For a run that prints lines. Each follows its path, its number and, if it matches, its column. */
export const LINE_FLAGS = ['--text', '--line-number', '--column', '--no-heading', '--no-context-separator'];

/** The keys of what ripgrep did not search. They may be hidden files, so its own messages are never passed on. */
export interface LeftOut {
  unreadable: string[];
  /** The files of `DOCUMENT_TYPE`, and those abandoned at a NUL. It reports them only with `--count` and `--debug`. */
  skipped: string[];
}

interface RipgrepRun extends Pick<ProcessOptions, 'cwd' | 'stdin' | 'signal' | 'onOutput'> {
  flags: string[];
  /** Under `cwd`, where the empty key is the folder itself. With `stdin`, there are none. */
  keys: string[];
  /** For a run that prints a little about each of many files. Its output comes once it has ended. */
  spooled?: boolean;
}

export async function runRipgrep(
  host: Host,
  { pattern, literal, ignoreCase, encoding }: SearchQuery,
  { flags, keys, spooled, ...command }: RipgrepRun,
): Promise<LeftOut> {
  if (pattern.includes('\0')) throw badPattern('it holds a NUL', BINARY_HINT);
  const args = [
    ...BASE_FLAGS,
    ...flags,
    ...(ignoreCase ? ['--ignore-case'] : []),
    ...(encoding ? [`--encoding=${encoding}`] : []),
    ...spellingsOf(pattern, literal).flatMap((form) => ['--regexp', form]),
    ...['--', ...keys.map((key) => `./${key}`), ...(command.stdin ? ['-'] : [])],
  ];
  const messages = new StderrParser();
  const onErrorOutput = (chunk: Buffer): void => messages.read(chunk);
  const { code, stopped } = await (spooled ? runSpooled : runProcess)(host, {
    program: ripgrepProgram(),
    args,
    ...command,
    onErrorOutput,
  });
  const { errors, skipped } = messages.end();
  const unreadable = errors.flatMap((error) => /^\.\/(.*?): [^/]*$/s.exec(error)?.[1] ?? []);
  if (stopped || code === 0 || code === 1 || (code === 2 && unreadable.length > 0)) return { unreadable, skipped };
  throw failure(errors[0] ?? '');
}

/** Parses ripgrep's stderr as a stream, since `--debug` prints a line for every ignored file. */
class StderrParser {
  readonly #decoder = new StringDecoder();
  readonly #errors: string[] = [];
  readonly #skipped: string[] = [];
  #unread = '';

  read(chunk: Buffer): void {
    const messages = (this.#unread + this.#decoder.write(chunk)).split(/\n(?=rg: )/);
    this.#unread = messages.pop()!;
    for (const message of messages) this.#add(message);
  }

  end(): { errors: string[]; skipped: string[] } {
    this.#add(this.#unread);
    return { errors: this.#errors, skipped: this.#skipped };
  }

  #add(message: string): void {
    const key = SKIPPED_FILE.exec(message)?.[1];
    if (key !== undefined) this.#skipped.push(key.replaceAll(path.sep, '/'));
    else if (/^rg: (?!DEBUG\|)/.test(message)) this.#errors.push(message.slice('rg: '.length).trimEnd());
  }
}

/** Takes as many keys from the front of `keys` as one command line holds. */
export function takeBatch(keys: string[]): string[] {
  let characters = 0;
  const firstOver = keys.findIndex((key) => (characters += key.length + '"./" '.length) > MAX_BATCH_CHARACTERS);
  return keys.splice(0, firstOver === -1 ? keys.length : Math.max(1, firstOver));
}

/** `@vscode/ripgrep` exports this path, but as an ES module, and starting Node's ESM loader would slow the first search. */
const ripgrepProgram = lazy(() => {
  const { platform, arch } = process;
  const binary = `@vscode/ripgrep-${platform}-${arch}/bin/${platform === 'win32' ? 'rg.exe' : 'rg'}`;
  const bundled = attempt(() =>
    createRequire(createRequire(import.meta.url).resolve('@vscode/ripgrep')).resolve(binary),
  );
  // An install without optional dependencies, or on a rare platform, can use the user's own.
  return bundled ?? 'rg';
});

function badPattern(reason: string, hint: string): ToolError {
  return new ToolError(
    'invalid_arguments',
    `The "pattern" cannot be used: ${clipBytes(reason, MAX_REASON_BYTES)}.`,
    hint,
  );
}

function failure(error: string): ToolError {
  if (error.startsWith('the literal')) return badPattern('it holds a line break', 'Lines are searched one at a time.');
  if (error.startsWith('pattern contains')) return badPattern('it holds a NUL', BINARY_HINT);
  if (/^compiled regex exceeds/i.test(error)) return badPattern('it is too large', 'Use fewer repetitions.');
  const reason = error.startsWith('regex parse error') && /^error: (.*)$/m.exec(error)?.[1];
  if (reason && reason.endsWith('not supported')) return badPattern(reason, 'Search for the text alone.');
  if (reason)
    return badPattern(reason, 'Escape with a backslash, or set literal: true to search for the text as it is.');
  return new ToolError('failed', 'ripgrep ended before it had finished the search.');
}
