import {
  CreateMessageResultWithToolsSchema,
  ElicitResultSchema,
  ListRootsResultSchema,
  type ClientCapabilities,
  type Notification,
  type ProgressToken,
} from '@modelcontextprotocol/sdk/types.js';
import { ToolError } from '../core/errors.js';
import type { Caller, Question } from '../core/operation.js';

/** Nothing waits for a notification, and a client that has gone has no use for it. */
export function sendAndForget(sending: Promise<unknown>): void {
  sending.catch(() => {});
}

/** Reports progress to a client that asked for it by giving a token. */
export function progressTo(
  progressToken: ProgressToken | undefined,
  notify: (notification: Notification) => Promise<void>,
): Caller['progress'] {
  if (progressToken === undefined) return undefined;
  return (progress, total, message) =>
    sendAndForget(notify({ method: 'notifications/progress', params: { progressToken, progress, total, message } }));
}

/** How the protocol puts each kind of question, and what a client must declare to be asked it. */
export const questionForms = {
  input: { method: 'elicitation/create', capability: 'elicitation', answer: ElicitResultSchema },
  completion: { method: 'sampling/createMessage', capability: 'sampling', answer: CreateMessageResultWithToolsSchema },
  roots: { method: 'roots/list', capability: 'roots', answer: ListRootsResultSchema },
} as const;

/** The failure of a question that the client has not offered to answer. */
export function unanswerable({ kind }: Question, declared: ClientCapabilities | undefined): ToolError | undefined {
  const { capability } = questionForms[kind];
  if (declared?.[capability]) return undefined;
  return new ToolError('unsupported', `The client cannot be asked for ${kind}: it has not declared "${capability}".`);
}
