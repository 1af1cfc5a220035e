import type { JsonObject } from './json.js';
import type { Caller, Operation, Tool } from './operation.js';
import type { Content, ResourceContents } from './result.js';

export interface CatalogTool extends Tool {
  /** Loads, in place of `load`, what only says what a call would do. */
  dryRun?: Tool['load'];
}

export interface PromptMessage {
  role: 'user' | 'assistant';
  content: Content;
}

export type Prompt = Operation<PromptMessage[]>;

export interface ResourceListing {
  uri: string;
  name: string;
  title?: string;
  description?: string;
  mimeType?: string;
  size?: number;
}

export interface Resource extends Operation<ResourceContents> {
  /** A URI, or a template of one. */
  uri: string;
  mimeType?: string;
  /** The arguments that `uri` holds, if it is one of this resource's. */
  match(uri: string): JsonObject | undefined;
  /** A page of the URIs that a template stands for. */
  list?(cursor: string | undefined, caller: Caller): Promise<{ resources: ResourceListing[]; nextCursor?: string }>;
  /** Calls `changed` until the returned function is called. */
  watch?(args: JsonObject, changed: () => void): Promise<() => void>;
}

/** What one source adds to the catalog. */
export interface Entries {
  tools: CatalogTool[];
  prompts: Prompt[];
  resources: Resource[];
}
