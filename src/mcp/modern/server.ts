import {
  createRequestStateCodec,
  Server,
  type InputRequiredResult,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { hash, randomUUID } from 'node:crypto';
import type { Dispatcher } from '../../catalog/view.js';
import { ToolError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { Caller, Tool } from '../../core/operation.js';
import { progressTo, sendAndForget } from '../caller.js';
import { asProtocolError } from '../errors.js';
import { capabilities, serverInfo } from '../identity.js';
import { Handlers } from '../methods.js';
import { Round, type Transcript } from './round.js';

const ANSWER_WITHIN_SECONDS = 3600;

export interface ModernOptions {
  /** Replicas that share it accept each other's `requestState`. */
  secret?: string;
  /** Runs before each call. A question that it leaves open puts the call off. */
  prepare?: (round: Round) => void;
}

/** Makes the second generation's low-level `Server`, for clients of 2026-07-28, wired to the same handlers. */
export function modernServers(dispatcher: Dispatcher, { secret = randomUUID(), prepare }: ModernOptions): () => Server {
  const handlers = new Handlers(dispatcher);
  const key = hash('sha256', `requestState ${secret}`, 'buffer');
  const codec = createRequestStateCodec<Transcript>({ key, ttlSeconds: ANSWER_WITHIN_SECONDS });
  const options = { capabilities, requestState: { verify: codec.verify.bind(codec) } };

  function inRounds<Result extends object>(
    context: ServerContext,
    work: (caller: Caller) => Promise<Result>,
    tool?: Tool,
  ): Promise<Result | InputRequiredResult> {
    const { _meta, notify, log } = context.mcpReq;
    const round = new Round(context);
    prepare?.(round);
    const callerWith = (signal: AbortSignal): Caller => ({
      signal,
      progress: progressTo(_meta?.progressToken, notify),
      log: (level, data) => sendAndForget(log(level, data)),
      ask: (question, stopped) =>
        tool && !mayStartOver(tool) ? Promise.reject(cannotStartOver(tool)) : round.ask(question, stopped),
    });
    return round.run((signal) => work(callerWith(signal)), codec).catch(rethrow);
  }

  return () => {
    const server = new Server(serverInfo, options);
    server.setRequestHandler('tools/list', () => handlers.listTools() as never);
    server.setRequestHandler('tools/call', ({ params }, context) =>
      inRounds(
        context,
        (caller) => handlers.callTool(params, caller),
        dispatcher.catalog.get('tools').get(params.name),
      ),
    );
    server.setRequestHandler('prompts/list', () => handlers.listPrompts());
    server.setRequestHandler('prompts/get', ({ params }, context) =>
      inRounds(context, (caller) => handlers.getPrompt(params, caller)),
    );
    server.setRequestHandler('resources/list', ({ params }, { mcpReq: { signal } }) =>
      handlers.listResources(params, { signal }).catch(rethrow),
    );
    server.setRequestHandler('resources/templates/list', () => handlers.listResourceTemplates());
    server.setRequestHandler('resources/read', ({ params }, context) =>
      inRounds(context, (caller) => handlers.readResource(params, caller)),
    );
    server.setRequestHandler('completion/complete', ({ params }) => handlers.complete(params).catch(rethrow));
    return server;
  };
}

function rethrow(error: unknown): never {
  throw asProtocolError(error);
}

function mayStartOver({ effect, schema }: Tool): boolean {
  const settings = schema['x-tool'];
  return effect === 'read' || (isObject(settings) && settings.asksFirst === true);
}

function cannotStartOver({ name }: Tool): ToolError {
  return new ToolError(
    'unsupported',
    `${name} cannot ask this client: each answer would run it again from the start, and repeat what it has changed.`,
    'If it changes nothing before its last question, set "asksFirst": true in its x-tool.',
  );
}
