import type * as mcp from '@modelcontextprotocol/sdk/types.js';
import { completeArgument } from '../catalog/completion.js';
import type { Dispatcher } from '../catalog/view.js';
import type { PromptMessage } from '../core/entries.js';
import { ToolError } from '../core/errors.js';
import type { Caller } from '../core/operation.js';
import type { ToolResult } from '../core/result.js';
import { isTemplate } from '../core/uri-template.js';
import { errorCodes, ProtocolError } from './errors.js';
import { promptListing, resourceListing, templateListing, toolListing } from './listings.js';

const MAX_COMPLETIONS = 100;

/** What each MCP method does, whichever SDK or transport brought the request. */
export class Handlers {
  readonly #dispatcher: Dispatcher;

  constructor(dispatcher: Dispatcher) {
    this.#dispatcher = dispatcher;
  }

  /** All on one page, as some clients read no further. */
  listTools(): mcp.ListToolsResult {
    return { tools: this.#dispatcher.tools().map(toolListing) };
  }

  callTool({ name, arguments: args = {} }: mcp.CallToolRequest['params'], caller: Caller): Promise<ToolResult> {
    return this.#dispatcher.callTool(name, args, caller);
  }

  listPrompts(): mcp.ListPromptsResult {
    return { prompts: [...this.#dispatcher.catalog.get('prompts').values()].map(promptListing) };
  }

  async getPrompt(
    { name, arguments: args = {} }: mcp.GetPromptRequest['params'],
    caller: Caller,
  ): Promise<{ description?: string; messages: PromptMessage[] }> {
    const { description } = this.#dispatcher.findPrompt(name).schema;
    return { description, messages: await this.#dispatcher.getPrompt(name, args, caller) };
  }

  async listResources(params: mcp.ListResourcesRequest['params'], caller: Caller): Promise<mcp.ListResourcesResult> {
    const all = [...this.#dispatcher.catalog.get('resources').values()];
    const fixed = params?.cursor ? [] : all.filter(({ uri }) => !isTemplate(uri)).map(resourceListing);
    const page = await all.find((resource) => resource.list !== undefined)?.list?.(params?.cursor, caller);
    return { resources: [...fixed, ...(page?.resources ?? [])], nextCursor: page?.nextCursor };
  }

  listResourceTemplates(): mcp.ListResourceTemplatesResult {
    const all = [...this.#dispatcher.catalog.get('resources').values()];
    return { resourceTemplates: all.filter(({ uri }) => isTemplate(uri)).map(templateListing) };
  }

  async readResource({ uri }: mcp.ReadResourceRequest['params'], caller: Caller): Promise<mcp.ReadResourceResult> {
    return { contents: [await this.#dispatcher.readResource(uri, caller).catch(missingResource(uri))] };
  }

  /** Returns the function that ends the subscription. */
  async watchResource(uri: string, changed: () => void): Promise<() => void> {
    const watch = async (): Promise<() => void> => {
      const { resource, args } = this.#dispatcher.findResource(uri);
      if (resource.watch) return resource.watch(args, changed);
      const { catalog } = this.#dispatcher;
      let latest = catalog.get('resources').get(resource.name);
      return catalog.onChange(() => {
        const before = latest;
        latest = catalog.get('resources').get(resource.name);
        if (latest !== before) changed();
      });
    };
    return watch().catch(missingResource(uri));
  }

  async complete({ ref, argument }: mcp.CompleteRequest['params']): Promise<mcp.CompleteResult> {
    const { catalog, host } = this.#dispatcher;
    const entry =
      ref.type === 'ref/prompt'
        ? this.#dispatcher.findPrompt(ref.name)
        : [...catalog.get('resources').values()].find(({ uri }) => uri === ref.uri);
    const values = entry ? await completeArgument(entry, argument.name, argument.value, host) : [];
    const hasMore = values.length > MAX_COMPLETIONS;
    // A huge folder is not counted to its end.
    return {
      completion: { values: values.slice(0, MAX_COMPLETIONS), total: hasMore ? undefined : values.length, hasMore },
    };
  }
}

function missingResource(uri: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof ToolError && error.code === 'not_found')) throw error;
    throw new ProtocolError(errorCodes.resourceNotFound, error.explanation, { uri });
  };
}
