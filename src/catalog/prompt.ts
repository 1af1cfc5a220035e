import { fillText } from '../bindings/placeholders.js';
import type { JsonObject } from '../core/json.js';
import { once } from '../core/once.js';
import type { CallContext } from '../core/operation.js';
import type { Content } from '../core/output.js';
import type { Validator } from '../core/schema.js';
import type { Host } from '../io/host.js';
import type { Prompt, PromptMessage } from './entries.js';
import type { PromptFile } from './schema-files.js';

export function promptFrom(name: string, file: PromptFile, compile: () => Promise<Validator>, host: Host): Prompt {
  async function contentOf(
    message: { text?: string; file?: string },
    args: JsonObject,
    context: CallContext,
  ): Promise<Content> {
    if (message.file === undefined) return { type: 'text', text: fillText(message.text ?? '', args) };
    const { embedFile } = await import('../io/reading/embed.js');
    const path = await host.workspace.resolve(fillText(message.file, args), 'read');
    return { type: 'resource', resource: await embedFile(path, context, host) };
  }

  const run = (args: JsonObject, context: CallContext): Promise<PromptMessage[]> =>
    Promise.all(
      file['x-prompt'].messages
        .filter(({ file }) => file === undefined || fillText(file, args) !== '')
        .map(async (message) => ({
          role: message.role,
          content: await contentOf(message, args, context),
        })),
    );
  return { name, schema: file, load: once(async () => ({ validate: await compile(), run })) };
}
