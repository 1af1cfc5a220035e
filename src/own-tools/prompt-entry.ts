import type { Prompt, PromptMessage } from '../core/entries.js';
import type { Host } from '../core/host.js';
import type { JsonObject } from '../core/json.js';
import { once } from '../core/once.js';
import type { CallContext } from '../core/operation.js';
import type { Content } from '../core/output.js';
import type { Validator } from '../core/schema.js';
import type { PromptFile } from './entries.js';
import { fillText } from './placeholders.js';

export function promptFrom(name: string, file: PromptFile, compile: () => Promise<Validator>, host: Host): Prompt {
  async function run(args: JsonObject, context: CallContext): Promise<PromptMessage[]> {
    const messages = file['x-prompt'].messages
      .map(({ role, text = '', file }) => ({ role, text: fillText(text, args), path: file && fillText(file, args) }))
      .filter(({ path }) => path !== '');
    // Files are paged to fit beside the text, as cutting one afterwards would lose its note on how to read on.
    const files = messages.filter(({ path }) => path !== undefined).length;
    const left = context.maxBytes - Buffer.byteLength(messages.map(({ text }) => text).join(''));
    const share = Math.floor(Math.max(left / files, context.maxBytes / messages.length));

    async function embed(path: string): Promise<Content> {
      const { embedFile } = await import('../formats/embed.js');
      const resolved = await host.workspace.resolve(path, 'read');
      return { type: 'resource', resource: await embedFile(resolved, context, host, share) };
    }

    return Promise.all(
      messages.map(async ({ role, text, path }) => ({
        role,
        content: path === undefined ? { type: 'text' as const, text } : await embed(path),
      })),
    );
  }

  return { name, schema: file, load: once(async () => ({ validate: await compile(), run })) };
}
