import type { JsonObject } from '../../../core/json.js';
import type { LogLevel, Question } from '../../../core/operation.js';
import type { Content } from '../../../core/result.js';

/** A call's arguments, or one of two trials: that the handler loads, and that the process is free. */
export type Request = JsonObject | 'load' | 'ping';

export type Answer = { text: string } | { json: string } | { content: Content[] } | { loadFailure: string };

/** What a handler's process tells or asks the server during a call. */
export type Message =
  /** Answered with `Code`. */
  | { kind: 'code' }
  /** Answered when the call is aborted, with the reason, or else when it ends. */
  | { kind: 'aborted' }
  /** Work will go on in the process after its answer, and may stall or end it. */
  | { kind: 'leavesWork' }
  | { kind: 'progress'; done: number; total?: number; message?: string }
  | { kind: 'log'; level: LogLevel; data: unknown }
  | { kind: 'ask'; question: Question };

export interface Code {
  file: string;
  /** The file's text when its tool loaded. */
  source: string;
  /** For transpiled TypeScript. */
  cacheFolder: string;
}
