import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { LoggingLevelSchema } from '@modelcontextprotocol/sdk/types.js';
import { messageOf, ToolError } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import type { Caller, LogLevel, Question } from '../core/operation.js';
import type { Content } from '../core/output.js';
import { progressTo, sendAndForget } from './caller.js';
import { questionForms, unanswerable } from './questions.js';
import type { Extra } from './strict-server.js';

const LEVELS = LoggingLevelSchema.options;
/** The longest that a timer takes. The call's own deadline ends the wait. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** The client of one first-generation `Server`: what it has told us, and the ways to reach it during a call. */
export class Peer {
  revision: string | undefined;
  logLevel: LogLevel = 'debug';
  readonly #server: Server;

  constructor(server: Server) {
    this.#server = server;
  }

  callerOf(extra: Extra): Caller {
    return {
      signal: extra.signal,
      progress: progressTo(extra._meta?.progressToken, extra.sendNotification),
      log: (level, data) => {
        if (LEVELS.indexOf(level) < LEVELS.indexOf(this.logLevel)) return;
        sendAndForget(extra.sendNotification({ method: 'notifications/message', params: { level, data } }));
      },
      ask: (question, signal) => this.#ask(question, signal, extra),
    };
  }

  /** A client of 2024-11-05 would reject a whole result for its audio, but takes the same bytes as a resource. */
  fit(part: Content): Content {
    if (part.type !== 'audio' || this.revision !== '2024-11-05') return part;
    return { type: 'resource', resource: { uri: 'pegboard://audio', mimeType: part.mimeType, blob: part.data } };
  }

  async #ask(question: Question, signal: AbortSignal, { sendRequest }: Extra): Promise<JsonObject> {
    const refusal = unanswerable(question, this.#server.getClientCapabilities());
    if (refusal) throw refusal;
    const { method, answer } = questionForms[question.kind];
    try {
      return await sendRequest({ method, params: question.params }, answer, { signal, timeout: NO_TIMEOUT_MS });
    } catch (error) {
      throw new ToolError('failed', `The client gave no answer to ${method}: ${messageOf(error)}`);
    }
  }
}
