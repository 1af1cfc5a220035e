// The three kinds of schema file, as `schemas/meta/` describes them, and the catalog entry that each becomes. Built-in
// files and users' files both go through here. This module loads at start-up, so keep its imports light.
import { lazy } from '../core/concurrency.js';
import type { Prompt, PromptMessage, Resource, Tool } from '../core/entries.js';
import type { JsonObject } from '../core/json.js';
import type { CallContext, Effect, Implementation } from '../core/operation.js';
import type { Content, Output, ResourceContents } from '../core/result.js';
import type { Schema, Validator } from '../core/schema.js';
import { matchSimpleTemplate } from '../core/uri-template.js';
import { Workspace } from '../workspace/workspace.js';
import { fillText } from './placeholders.js';

export interface ToolFile extends Schema {
  'x-tool': {
    effect: Effect;
    timeoutSeconds?: number;
    rateLimit?: { calls: number; perSeconds: number };
    output?: Schema;
    openWorld?: boolean;
    asksFirst?: boolean;
    view?: string;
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
  const { effect, timeoutSeconds, rateLimit, output, openWorld, asksFirst, view } = file['x-tool'];
  return {
    name,
    schema: file,
    effect,
    timeoutSeconds,
    rateLimit,
    outputSchema: output,
    openWorld,
    asksFirst,
    view,
    load,
  };
}

export function promptFrom(name: string, file: PromptFile, compile: () => Promise<Validator>): Prompt {
  async function run(args: JsonObject, context: CallContext): Promise<PromptMessage[]> {
    const messages = file['x-prompt'].messages
      .map(({ role, text = '', file }) => ({ role, text: fillText(text, args), path: file && fillText(file, args) }))
      .filter(({ path }) => path !== '');
    // Each file is paged to its share of the byte limit. Truncating it afterwards would drop its note on how to read
    // the rest.
    const files = messages.filter(({ path }) => path !== undefined).length;
    const left = context.maxBytes - Buffer.byteLength(messages.map(({ text }) => text).join(''));
    const share = Math.floor(Math.max(left / files, context.maxBytes / messages.length));

    async function embed(path: string): Promise<Content> {
      const { embedFile } = await import('../formats/embed.js');
      const resolved = await context.host.service(Workspace).resolve(path, 'read');
      return { type: 'resource', resource: await embedFile(resolved, context, share) };
    }

    return Promise.all(
      messages.map(async ({ role, text, path }) => ({
        role,
        content: path === undefined ? { type: 'text' as const, text } : await embed(path),
      })),
    );
  }

  return { name, schema: file, load: lazy(async () => ({ validate: await compile(), run })) };
}

/** A resource that answers with its file's `text`, unless `read` is given. */
export function resourceFrom(
  name: string,
  file: ResourceFile,
  compile: () => Promise<Validator>,
  read?: Implementation<ResourceContents>['run'],
): Resource {
  const { uri, mimeType, text = '' } = file['x-resource'];
  const run = read ?? ((args: JsonObject) => ({ uri, mimeType, text: fillText(text, args) }));
  return {
    name,
    uri,
    mimeType,
    schema: file,
    match: (asked) => matchSimpleTemplate(uri, asked),
    load: lazy(async () => ({ validate: await compile(), run })),
  };
}
