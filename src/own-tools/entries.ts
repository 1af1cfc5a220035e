import type { Effect, Implementation, Tool } from '../core/operation.js';
import type { Output } from '../core/output.js';
import type { Schema } from '../core/schema.js';

/** The three kinds of schema file, as `schemas/meta/` describes them. */

export interface ToolFile extends Schema {
  'x-tool': {
    effect: Effect;
    timeoutSeconds?: number;
    rateLimit?: { calls: number; perSeconds: number };
    output?: Schema;
    openWorld?: boolean;
  };
}

export interface PromptFile extends Schema {
  'x-prompt': {
    toolset?: string;
    messages: { role: 'user' | 'assistant'; text?: string; file?: string }[];
  };
}

export interface ResourceFile extends Schema {
  'x-resource': { toolset?: string; uri: string; mimeType?: string; text?: string };
}

export function toolFrom(name: string, file: ToolFile, load: () => Promise<Implementation<Output>>): Tool {
  const { effect, timeoutSeconds, rateLimit, output, openWorld } = file['x-tool'];
  return { name, schema: file, effect, timeoutSeconds, rateLimit, outputSchema: output, openWorld, load };
}
