import type { Host } from '../../core/host.js';
import type { JsonObject } from '../../core/json.js';
import type { CallContext, Effect } from '../../core/operation.js';
import type { Redact } from '../../core/redact.js';
import type { Output } from '../../core/result.js';
import type { Schema } from '../../core/schema.js';
import { clipBytes } from '../../core/text.js';
import type { Variables } from '../../core/variables.js';
import type { Diagnostic } from '../diagnostics.js';

const EXCERPT_BYTES = 4000;

/** A user's tool whose file has passed `schemas/meta/tool.json`. */
export interface UserTool<Keys> {
  name: string;
  /** The folder of its file, where relative paths start. */
  folder: string;
  /** The arguments, with every `$ref` inlined. */
  schema: Schema;
  /** Its `x-tool`. */
  keys: Keys & { effect: Effect; output?: Schema };
  /** What this expands or hides is redacted from the tool's results, errors and logs. */
  variables: Variables;
  /** The local JavaScript and TypeScript that it names, by path, as it was when the file loaded. */
  sources: ReadonlyMap<string, string>;
  host: Host;
}

/** One of the ways that a user's tool runs. It loads with the tool files, so it imports what is heavy in `bind`. */
export interface Binding<Keys, Bound extends Runner = Runner> {
  /** Asked of every file as it loads, so it is quick and touches no disk or network. */
  check?(tool: UserTool<Keys>): Diagnostic[];
  /** What takes time to find, such as a missing program. Asked by `pegboard check`, and after an edit. */
  probe?(tool: UserTool<Keys>, runner: () => Promise<Bound>): Diagnostic[] | Promise<Diagnostic[]>;
  /** Asked once, when the runner is first needed. */
  bind(tool: UserTool<Keys>): Bound | Promise<Bound>;
}

/** Arguments arrive valid, with defaults filled in and each `x-path` as its real path, in a plain string. */
export interface Runner {
  run(args: JsonObject, context: CallContext): Output | Promise<Output>;
  /** What `run` would do, for `pegboard call --dry-run`. It does none of it. */
  describe(args: JsonObject): string;
  /** Lets go of what it keeps between calls. Calls that are running should still finish. */
  dispose?(): void;
}

/** The part of a failure's output that is worth showing. Secrets go first, as half of one would not be found. */
export function excerpt(output: string, part: 'start' | 'end', redact: Redact): string {
  const text = redact(output).trim();
  if (Buffer.byteLength(text) <= EXCERPT_BYTES) return text;
  if (part === 'start') return `${clipBytes(text, EXCERPT_BYTES)}…`;
  const end = Buffer.from(text.slice(-EXCERPT_BYTES)).subarray(-EXCERPT_BYTES).toString();
  return `…${end.replace(/^\uFFFD+/, '')}`;
}
