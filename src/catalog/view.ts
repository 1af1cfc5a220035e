import type { CallPath } from '../core/call-path.js';
import type { Entries, Prompt, PromptMessage, Resource, ResourcePage, Tool } from '../core/entries.js';
import { ToolError } from '../core/errors.js';
import type { Host, Settings } from '../core/host.js';
import type { JsonObject } from '../core/json.js';
import type { Caller, Identity } from '../core/operation.js';
import { APP_MIME_TYPE, boundMessages, boundText, type ResourceContents, type ToolResult } from '../core/result.js';
import { propertySchema } from '../core/schema.js';
import { didYouMean, quote } from '../core/text.js';

export type Table = { readonly [Kind in keyof Entries]: ReadonlyMap<string, Entries[Kind][number]> };

/** What a view needs of the catalog. */
interface CatalogState {
  readonly host: Host;
  readonly table: Table;
  onChange(listener: () => void): () => void;
}

/** Whoever started the server, or holds its token. */
export function ownerIdentity({ readOnly }: Settings): Identity {
  return { name: 'owner', rights: { write: !readOnly } };
}

/** The whole policy: whether a caller may see and call a tool. */
function permits({ rights }: Identity, tool: Tool): boolean {
  return tool.effect === 'read' || rights.write;
}

/** The catalog as one caller may use it. Each request is looked up here and sent down the call path. Throws `ToolError`. */
export class CatalogView {
  readonly #catalog: CatalogState;
  readonly #callPath: CallPath;
  readonly #caller: Caller;

  constructor(catalog: CatalogState, callPath: CallPath, caller: Caller) {
    this.#catalog = catalog;
    this.#callPath = callPath;
    this.#caller = caller;
  }

  tools(): Tool[] {
    return [...this.#catalog.table.tools.values()].filter((tool) => permits(this.#caller.identity, tool));
  }

  /** Rejects only when there is no such tool to call. Any other failure is a result with `isError`. */
  async callTool(name: string, args: JsonObject): Promise<ToolResult> {
    return this.#callPath.callTool(this.#findTool(name), args, this.#caller);
  }

  /** Takes a call up to the point where it would run, and says what it would do. */
  async dryRun(name: string, args: JsonObject): Promise<ToolResult> {
    const { dryRun, ...tool } = this.#findTool(name);
    if (!dryRun) throw new ToolError('unsupported', `${name} is built in, and only tools from --tools have a dry run.`);
    return this.#callPath.callTool({ ...tool, load: dryRun }, args, this.#caller);
  }

  prompts(): Prompt[] {
    return [...this.#catalog.table.prompts.values()];
  }

  findPrompt(name: string): Prompt {
    const prompt = this.#catalog.table.prompts.get(name);
    if (!prompt) throw unknownName('prompt', name, this.prompts());
    return prompt;
  }

  async getPrompt(name: string, args: JsonObject): Promise<{ description?: string; messages: PromptMessage[] }> {
    const prompt = this.findPrompt(name);
    return this.#callPath.perform(prompt, args, this.#caller, (messages) => ({
      description: prompt.schema.description,
      messages: boundMessages(messages, this.#catalog.host.settings.maxResultBytes),
    }));
  }

  resources(): Resource[] {
    return [...this.#catalog.table.resources.values()];
  }

  async readResource(uri: string): Promise<ResourceContents> {
    const { resource, args } = this.#findResource(uri);
    return this.#callPath.perform(resource, args, this.#caller, (contents) => ({
      ...contents,
      uri,
      ...('text' in contents &&
        resource.mimeType !== APP_MIME_TYPE && {
          text: boundText(contents.text, this.#catalog.host.settings.maxResultBytes),
        }),
    }));
  }

  /** A page of the URIs that a template stands for. Only the template for files can list them. */
  listTemplateUris(cursor: string | undefined): Promise<ResourcePage> {
    return this.#callPath.supervise({ name: 'resources/list' }, this.#caller, async (signal) => {
      for (const resource of this.resources()) {
        const list = (await resource.handler?.())?.list;
        if (list) return list(cursor, this.#catalog.host, signal());
      }
      return { resources: [] };
    });
  }

  /** Returns the function that ends the subscription. */
  watchResource(uri: string, changed: () => void): Promise<() => void> {
    return this.#callPath.supervise({ name: 'resources/subscribe' }, this.#caller, async (signal) => {
      const { resource, args } = this.#findResource(uri);
      const watch = (await resource.handler?.())?.watch;
      const stop = watch ? await watch(args, this.#catalog.host, changed) : this.#watchEntry(resource, changed);
      // After a timeout or a cancel, nobody gets the function.
      if (signal().aborted) stop();
      return stop;
    });
  }

  /** The values that begin with what was typed for an argument. Of many paths, only the first ones. */
  complete(entry: Prompt | Resource, argument: string, typed: string): Promise<string[]> {
    return this.#callPath.supervise({ name: 'completion/complete' }, this.#caller, async (signal) => {
      const schema = propertySchema(entry.schema, argument);
      if (!schema?.['x-path']) {
        return (schema?.enum ?? []).map(String).filter((value) => value.toLowerCase().startsWith(typed.toLowerCase()));
      }
      const { completePath, completeUriPath } = await import('../toolsets/files/listing/complete-path.js');
      const inFileUri = 'uri' in entry && entry.uri === `file:///{+${argument}}`;
      return (inFileUri ? completeUriPath : completePath)(this.#catalog.host, typed, signal());
    });
  }

  #findTool(name: string): Tool {
    const tool = this.#catalog.table.tools.get(name);
    if (!tool) throw unknownName('tool', name, this.tools());
    if (permits(this.#caller.identity, tool)) return tool;
    throw new ToolError('denied', `${name} is off, as Pegboard runs with --read-only.`);
  }

  #findResource(uri: string): { resource: Resource; args: JsonObject } {
    const resources = this.resources();
    // A resource with this very URI comes before a template that also fits it.
    for (const resource of [...resources.filter((exact) => exact.uri === uri), ...resources]) {
      const args = resource.match(uri);
      if (args) return { resource, args };
    }
    const hint = 'resources/list and resources/templates/list show them.';
    throw new ToolError('not_found', `No resource has the URI ${quote(uri)}.`, hint);
  }

  /** A user's resource changes when its file is loaded again, which replaces its entry. */
  #watchEntry(resource: Resource, changed: () => void): () => void {
    const current = (): Resource | undefined => this.#catalog.table.resources.get(resource.name);
    let latest = current();
    return this.#catalog.onChange(() => {
      const before = latest;
      latest = current();
      if (latest !== before) changed();
    });
  }
}

function unknownName(kind: string, name: string, known: { name: string }[]): ToolError {
  const names = known.map((entry) => entry.name);
  return new ToolError('not_found', `Unknown ${kind} ${quote(name)}.`, didYouMean(name, names));
}
