import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { AnyObjectSchema, SchemaOutput } from '@modelcontextprotocol/sdk/server/zod-compat.js';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type * as mcp from '@modelcontextprotocol/sdk/types.js';
import { LoggingLevelSchema } from '@modelcontextprotocol/sdk/types.js';
import { messageOf, ToolError } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import type { Caller, LogLevel, Question } from '../core/operation.js';
import type { Content } from '../core/result.js';
import { progressTo, questionForms, sendAndForget, unanswerable } from './caller.js';
import { asProtocolError, malformedRequest } from './errors.js';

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

type Extra = RequestHandlerExtra<mcp.ServerRequest | mcp.Request, mcp.ServerNotification | mcp.Notification>;

/** Every request schema has this one's outline. */
type RequestSchema = typeof mcp.CallToolRequestSchema;

/** Kept, as a schema takes longer to derive than a call to serve, and HTTP makes a server for each stateless call. */
const strictSchemas = new WeakMap<object, object>();

function strictly(schema: RequestSchema): object {
  let strict = strictSchemas.get(schema);
  if (!strict) {
    const params = schema.shape.params.catch(({ error }) => {
      throw malformedRequest(schema.shape.method.value, error.issues);
    });
    strictSchemas.set(schema, (strict = schema.extend({ params })));
  }
  return strict;
}

/** The SDK's `Server`, answering malformed params with -32602 and a sentence, and a `ToolError` with its own code. */
export class StrictServer extends Server {
  /** Hears the revision that `initialize` settled on, which the SDK keeps to itself. */
  onrevision?: (revision: string) => void;

  override setRequestHandler<T extends AnyObjectSchema>(
    schema: T,
    handler: (request: SchemaOutput<T>, extra: Extra) => mcp.Result | Promise<mcp.Result>,
  ): void {
    super.setRequestHandler(strictly(schema as unknown as RequestSchema) as T, async (request, extra) => {
      try {
        const result = await handler(request, extra);
        if (typeof result.protocolVersion === 'string') this.onrevision?.(result.protocolVersion);
        return result;
      } catch (error) {
        throw asProtocolError(error);
      }
    });
  }
}
