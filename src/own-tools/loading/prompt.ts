import type { PromptMessage } from '../../core/entries.js';
import { ToolError } from '../../core/errors.js';
import { findStrings, isObject } from '../../core/json.js';
import type { Redact } from '../../core/redact.js';
import { boundResult, redactResult, type Content, type Output } from '../../core/result.js';
import type { ModuleKeys } from '../bindings/keys.js';
import { unknownArguments } from '../bindings/template-checks.js';
import { promptFrom, type PromptFile } from '../entries.js';
import { placeholdersIn } from '../placeholders.js';
import { compileSchema } from './bound-file.js';
import { checkExactlyOne, defineWithHandler, type Definition, type ValidatedFile } from './definition.js';

export function definePrompt(file: ValidatedFile<PromptFile['x-prompt'] & Partial<ModuleKeys>>): Definition {
  const { name, keys, schema, variables } = file;
  const diagnostics = checkExactlyOne('x-prompt', keys, ['messages', 'module']);
  if (diagnostics.length > 0) return { diagnostics };
  if (keys.module !== undefined) {
    return defineWithHandler(
      'x-prompt',
      file as ValidatedFile<ModuleKeys>,
      (output, { maxBytes }) => messagesOf(output, variables.redact, maxBytes),
      (load) => ({ prompts: [{ name, schema, load }] }),
    );
  }
  const texts = findStrings(keys.messages, ['x-prompt', 'messages']);
  return {
    diagnostics: texts.flatMap(([text, at]) => unknownArguments(placeholdersIn(text), schema, at)),
    entries: { prompts: [promptFrom(name, { ...schema, 'x-prompt': keys }, () => compileSchema(schema))] },
  };
}

function messagesOf(output: Output, redact: Redact, maxBytes: number): PromptMessage[] {
  const messages: unknown[] = typeof output === 'string' ? [{ role: 'user', content: output }] : [output].flat();
  return messages.map((message) => {
    const { role, content } = isObject(message) ? message : ({} as Record<string, unknown>);
    const part = typeof content === 'string' ? { type: 'text', text: content } : content;
    if ((role !== 'user' && role !== 'assistant') || !isObject(part) || typeof part.type !== 'string') {
      const hint = 'A role is "user" or "assistant", and content is text or a part from the context.';
      throw new ToolError('failed', "A prompt's handler must return text or a list of { role, content }.", hint);
    }
    return { role, content: boundResult(redactResult({ content: [part as Content] }, redact), maxBytes).content[0]! };
  });
}
