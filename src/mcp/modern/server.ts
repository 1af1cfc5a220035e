import {
  createRequestStateCodec,
  Server,
  type RequestStateCodec,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { hash } from 'node:crypto';
import type { Catalog } from '../../catalog/catalog.js';
import type { Tool } from '../../core/entries.js';
import { ToolError } from '../../core/errors.js';
import type { Caller, Identity } from '../../core/operation.js';
import { asProtocolError, malformedRequest } from '../errors.js';
import { capabilities, maxJsonBytesOf, progressTo, sendAndForget, serverInfo, type Method } from '../protocol.js';
import { methods } from '../server.js';
import { Round, type Transcript } from './round.js';

const ANSWER_WITHIN_SECONDS = 3600;
/** The methods whose result may be a set of questions for the client. */
const MULTI_ROUND_METHODS = new Set(['tools/call', 'prompts/get', 'resources/read']);

interface ModernOptions {
  /** Signs a caller's `requestState`. It differs for each person, and replicas that agree on it share their rounds. */
  secretOf: (identity: Identity) => string;
  /** Runs before each call. A question that it leaves open puts the call off. */
  prepare?: (round: Round) => void;
}

class ModernServer extends Server {
  /** Closing makes an error, and its stack trace, which nobody reads, would take a tenth of each call over HTTP. */
  protected override _onclose(): void {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      super._onclose();
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  }
}

/**
 * Makes the low-level `Server` of `@modelcontextprotocol/server`, for clients of 2026-07-28, on the same table of
 * methods. One that serves a single request is quicker to make with `onlyMethod`.
 */
export function modernServerFactory(
  catalog: Catalog,
  { secretOf, prepare }: ModernOptions,
): (identity: Identity, onlyMethod?: string) => Server {
  /** The secret is looked up only when a call asks a question, which few do. */
  function codecFor(identity: Identity): RequestStateCodec<Transcript> {
    const codec = (): RequestStateCodec<Transcript> =>
      createRequestStateCodec({
        key: hash('sha256', `requestState ${secretOf(identity)}`, 'buffer'),
        ttlSeconds: ANSWER_WITHIN_SECONDS,
      });
    return {
      mint: (transcript) => codec().mint(transcript),
      verify: (state, context) =>
        codec()
          .verify(state, context)
          .catch((error: unknown) => {
            catalog.audit?.refused(identity, { method: context.mcpReq.method, outcome: 'invalid_state' });
            throw error;
          }),
    };
  }

  async function serve(
    { handle }: Method,
    params: { name?: string },
    identity: Identity,
    context: ServerContext,
  ): Promise<object> {
    const { method, signal, _meta, notify, log } = context.mcpReq;
    if (!MULTI_ROUND_METHODS.has(method)) return handle(catalog.viewFor({ identity, signal }), params);
    const tool = method === 'tools/call' ? catalog.table.tools.get(params.name!) : undefined;
    const envelope = context.mcpReq.envelope as Record<string, { name?: string }> | undefined;
    const run = async (signal: AbortSignal, ask?: Caller['ask']): Promise<object> => {
      const caller: Caller = {
        identity,
        maxJsonBytes: maxJsonBytesOf(envelope?.['io.modelcontextprotocol/clientInfo']),
        signal,
        progress: progressTo(_meta?.progressToken, notify),
        log: (level, data) => sendAndForget(log(level, data)),
        ask,
      };
      return handle(catalog.viewFor(caller), params);
    };
    const asksNothing = tool && !tool.interactive && !prepare;
    if (asksNothing) return run(signal);

    const round = new Round(context);
    prepare?.(round);
    const ask: Caller['ask'] = (question, stopped) =>
      tool && tool.effect !== 'read' && !tool.asksFirst
        ? Promise.reject(cannotStartOver(tool))
        : round.ask(question, stopped);
    return round.run((signal) => run(signal, ask), codecFor(identity));
  }

  return (identity, onlyMethod) => {
    const server = new ModernServer(serverInfo, { capabilities, requestState: codecFor(identity) });
    for (const method of methods) {
      const name = method.schema.shape.method.value;
      if (onlyMethod !== undefined && name !== onlyMethod) continue;
      server.setRequestHandler(name, ({ params }, context) => serve(method, params, identity, context) as never);
      server.use(name, async (request, context, next) => {
        try {
          return await next(request, context);
        } catch (error) {
          // The SDK answers malformed params with zod's whole report.
          const issues = method.schema.shape.params.safeParse(request.params).error?.issues;
          throw issues ? malformedRequest(method.schema, issues) : asProtocolError(error);
        }
      });
    }
    return server;
  };
}

function cannotStartOver({ name }: Tool): ToolError {
  return new ToolError(
    'unsupported',
    `${name} cannot ask this client: each answer would run it again from the start, and repeat what it has changed.`,
    'If it changes nothing before its last question, set "asksFirst": true in its x-tool.',
  );
}
