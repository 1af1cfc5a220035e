import type { ClientCapabilities } from '@modelcontextprotocol/sdk/types.js';
import {
  CreateMessageResultWithToolsSchema,
  ElicitResultSchema,
  ListRootsResultSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { ToolError } from '../core/errors.js';
import type { Question } from '../core/operation.js';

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
