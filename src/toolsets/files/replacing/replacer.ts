import { isAscii } from 'node:buffer';
import { Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import type { CallContext } from '../../../core/operation.js';
import { asBuffer } from '../../../formats/byte-source.js';
import type { ReplaceInFilesArgs } from '../../../generated/files.js';
import { entryFile } from '../../../system/install.js';
import { MemoryLimitError, ThreadPool } from '../../../system/thread-pool.js';
import { applyEdits } from '../editing/apply-edits.js';
import { utf8 } from '../editing/encode.js';
import { prefilterFor } from '../editing/matches.js';
import { otherForms } from '../editing/unicode-forms.js';
import { withStraightQuotes } from '../search/spellings.js';
import { Pattern } from './pattern.js';
import type { ReplaceReply, ReplaceRequest } from './replace.entry.js';

/** A pattern gets this long for each file, and a second more for each `BYTES_PER_SECOND` of it. */
const PATTERN_SECONDS = 5;
const BYTES_PER_SECOND = 2 * 1024 ** 2;

/** Replaces every match in a UTF-8 text. Gives nothing if that leaves it as it is. */
type Replace = (text: Buffer) => Promise<{ text: Buffer; replacements: number } | undefined>;

export interface Replacer {
  replace: Replace;
  /** How many matches the text would have with straight quotes and composed accents, or 0 if it has them already. */
  countAsTyped(text: Buffer): Promise<number>;
}

export function replacerFor(args: ReplaceInFilesArgs, context: CallContext): Replacer {
  // Refuses half a surrogate pair before any file is read.
  [args.oldText, args.newText].forEach(utf8);
  const replace = (args.regex ? regexReplacer : literalReplacer)(args, context);
  const curlsQuotes = withStraightQuotes(args.newText) === args.oldText;
  const hasOtherSpellings =
    (/['"]/.test(args.oldText) && !curlsQuotes) || (args.regex && /\P{ASCII}/u.test(args.oldText));
  return {
    replace,
    async countAsTyped(text) {
      if (!hasOtherSpellings || isAscii(text)) return 0;
      const typed = Buffer.from(withStraightQuotes(text.toString().normalize()));
      return typed.equals(text) ? 0 : ((await replace(typed))?.replacements ?? 0);
    },
  };
}

/** The rules are those of edit_file. */
function literalReplacer({ oldText, newText }: ReplaceInFilesArgs, { signal }: CallContext): Replace {
  const edit = { oldText, newText, replaceAll: true };
  const prefilters = [oldText, ...otherForms(edit)].map(prefilterFor);
  return async (text) => {
    if (!prefilters.some((mayHold) => mayHold(text))) return undefined;
    try {
      const edited = await applyEdits(text, [edit], new Pacer(signal));
      // A copy, as the edit's buffer has room to spare, and thousands of these are kept.
      return edited.text.equals(text) ? undefined : { ...edited, text: Buffer.from(edited.text) };
    } catch (error) {
      if (error instanceof ToolError && error.code === 'not_found') return undefined;
      throw error;
    }
  };
}

/** Backtracking cannot be interrupted, so patterns run in threads that can be killed. */
class PatternThreads extends ThreadPool<ReplaceRequest, ReplaceReply | undefined> {
  constructor() {
    super({ file: entryFile('replace'), maxMemoryBytes: 1024 ** 3, idleSeconds: 30 });
  }
}

function regexReplacer({ oldText, newText }: ReplaceInFilesArgs, { host, signal }: CallContext): Replace {
  // Refuses a bad pattern even where there is no file to try it on.
  new Pattern(oldText, newText);
  const threads = host.service(PatternThreads);
  const running = new Set<AbortController>();
  let stopped: unknown;
  function stopAll(reason: unknown): void {
    stopped ??= reason;
    for (const each of running) each.abort(stopped);
  }
  signal.addEventListener('abort', () => stopAll(signal.reason));

  return async (text) => {
    const seconds = PATTERN_SECONDS + Math.floor(text.length / BYTES_PER_SECOND);
    const stop = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    running.add(stop);
    if (stopped) stop.abort(stopped);
    // The clock starts once a thread is free.
    const start = (): Promise<{ request: ReplaceRequest }> => {
      clearTimeout(timer);
      timer = setTimeout(() => stopAll(tooCostly(`over ${seconds} s`)), seconds * 1000);
      return Promise.resolve({ request: { oldText, newText, text } });
    };
    try {
      const reply = await threads.call(start, { signal: stop.signal });
      return reply && { ...reply, text: asBuffer(reply.text) };
    } catch (error) {
      throw error instanceof MemoryLimitError ? tooCostly('too much memory') : error;
    } finally {
      clearTimeout(timer);
      running.delete(stop);
    }
  };
}

function tooCostly(cost: string): ToolError {
  return new ToolError('timeout', `The pattern took ${cost} for one file.`, 'Avoid nested repeats, such as (a+)+.');
}
