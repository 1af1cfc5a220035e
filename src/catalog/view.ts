import { CallPath } from '../core/call-path.js';
import type { CatalogTool, Prompt, PromptMessage, Resource } from '../core/entries.js';
import { ToolError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import type { JsonObject } from '../core/json.js';
import type { Caller, Tool } from '../core/operation.js';
import { boundMessages, boundText, type ResourceContents, type ToolResult } from '../core/result.js';
import { didYouMean, quote } from '../core/text.js';
import { staleInstall } from '../system/install.js';
import type { Catalog } from './catalog.js';

/** Looks a request up in the catalog, applies the policy, and sends it down the call path. Rejects with `ToolError`. */
export class Dispatcher {
  readonly catalog: Catalog;
  readonly host: Host;
  readonly #callPath: CallPath;

  constructor(catalog: Catalog, host: Host) {
    this.catalog = catalog;
    this.host = host;
    this.#callPath = new CallPath({
      paths: host.workspace,
      log: host.log,
      maxResultBytes: host.settings.maxResultBytes,
      staleInstall,
    });
  }

  tools(): Tool[] {
    return [...this.catalog.get('tools').values()].filter((tool) => this.#permits(tool));
  }

  findTool(name: string): CatalogTool {
    const tool = this.catalog.get('tools').get(name);
    if (!tool) throw unknown('tool', name, this.tools());
    if (!this.#permits(tool)) throw new ToolError('denied', `${name} is off, as Pegboard runs with --read-only.`);
    return tool;
  }

  findPrompt(name: string): Prompt {
    const prompts = this.catalog.get('prompts');
    const prompt = prompts.get(name);
    if (!prompt) throw unknown('prompt', name, [...prompts.values()]);
    return prompt;
  }

  findResource(uri: string): { resource: Resource; args: JsonObject } {
    const resources = [...this.catalog.get('resources').values()];
    // A resource with this very URI comes before a template that also fits it.
    for (const resource of [...resources.filter((exact) => exact.uri === uri), ...resources]) {
      const args = resource.match(uri);
      if (args) return { resource, args };
    }
    throw new ToolError(
      'not_found',
      `No resource has the URI ${quote(uri)}.`,
      'resources/list and resources/templates/list show them.',
    );
  }

  /** Rejects only when there is no such tool to call. */
  async callTool(name: string, args: JsonObject, caller: Caller): Promise<ToolResult> {
    return this.#callPath.callTool(this.findTool(name), args, caller);
  }

  /** Takes a call up to the point where it would run, and says what it would do. */
  async dryRun(name: string, args: JsonObject, caller: Caller): Promise<ToolResult> {
    const { dryRun, ...tool } = this.findTool(name);
    if (!dryRun) throw new ToolError('unsupported', `${name} is built in, and only tools from --tools have a dry run.`);
    return this.#callPath.callTool({ ...tool, load: dryRun }, args, caller);
  }

  async getPrompt(name: string, args: JsonObject, caller: Caller): Promise<PromptMessage[]> {
    return this.#callPath.perform(this.findPrompt(name), args, caller, (messages) =>
      boundMessages(messages, this.host.settings.maxResultBytes),
    );
  }

  async readResource(uri: string, caller: Caller): Promise<ResourceContents> {
    const { resource, args } = this.findResource(uri);
    return this.#callPath.perform(resource, args, caller, (contents) => ({
      ...contents,
      uri,
      ...('text' in contents && { text: boundText(contents.text, this.host.settings.maxResultBytes) }),
    }));
  }

  #permits(tool: Tool): boolean {
    return tool.effect === 'read' || !this.host.settings.readOnly;
  }
}

function unknown(kind: string, name: string, known: { name: string }[]): ToolError {
  const names = known.map((entry) => entry.name);
  return new ToolError('not_found', `Unknown ${kind} ${quote(name)}.`, didYouMean(name, names));
}
