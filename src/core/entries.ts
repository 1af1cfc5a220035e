import type { Host } from './host.js';
import type { JsonObject } from './json.js';
import type { CallContext, Effect, Operation } from './operation.js';
import type { Content, Output, ResourceContents } from './result.js';
import type { Schema } from './schema.js';

export interface Tool extends Operation<Output> {
  effect: Effect;
  outputSchema?: Schema;
  /** Whether it reaches beyond this machine, where that is known. */
  openWorld?: boolean;
  /** Whether it may send the client log messages or questions while it runs. */
  interactive?: boolean;
  /** Whether it changes nothing before its last question, and so can safely be run again with the answers. */
  asksFirst?: boolean;
  /** The URI of the page in which a client with MCP Apps shows its results. */
  view?: string;
  /** Used in place of `load`, for an implementation that only says what a call would do. */
  dryRun?: Operation<Output>['load'];
}

export interface PromptMessage {
  role: 'user' | 'assistant';
  content: Content;
}

export type Prompt = Operation<PromptMessage[]>;

export interface ResourcePage {
  resources: { uri: string; name: string }[];
  nextCursor?: string;
}

export interface Resource extends Operation<ResourceContents> {
  /** A URI, or a template of one. */
  uri: string;
  mimeType?: string;
  /** The arguments that `uri` holds, if it is one of this resource's. */
  match(uri: string): JsonObject | undefined;
  /** Loads its code, for a built-in resource that has any. */
  handler?: () => Promise<ResourceHandler<never>>;
}

/** What the module behind a built-in resource exports. */
export interface ResourceHandler<Args> {
  default: (args: Args, context: CallContext) => Promise<ResourceContents>;
  /** A page of the URIs that its template stands for. */
  list?: (cursor: string | undefined, host: Host, signal: AbortSignal) => Promise<ResourcePage>;
  /** Calls `changed` until the returned function is called. `args` are as the URI has them, with no path resolved. */
  watch?: (args: JsonObject, host: Host, changed: () => void) => Promise<() => void>;
}

export interface Entries {
  tools: Tool[];
  prompts: Prompt[];
  resources: Resource[];
}

/** Where the catalog gets entries from: the built-in toolsets, or the user's tool folders. */
export interface Source {
  /** No name may be another source's. An entry that has not changed must stay the same object. */
  readonly entries: Entries;
  /** From now on, calls `changed` whenever `entries` may have changed. */
  watch?(changed: () => void): void;
}
