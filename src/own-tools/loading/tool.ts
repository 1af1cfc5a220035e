import { lazy } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import { isObject, parseExactJson } from '../../core/json.js';
import type { Implementation } from '../../core/operation.js';
import { Reply, toResult, type Output } from '../../core/result.js';
import type { Schema, Validator } from '../../core/schema.js';
import { count, quote } from '../../core/text.js';
import type { Binding } from '../bindings/binding.js';
import command from '../bindings/command/command.js';
import http from '../bindings/http/http.js';
import { moduleBinding } from '../bindings/module/module.js';
import sql from '../bindings/sql.js';
import type { Diagnostic } from '../diagnostics.js';
import { toolFrom, type ToolFile } from '../entries.js';
import { cutContent, cutText, fits, type Room } from '../long-results/cut.js';
import { BoundFile, compileSchema } from './bound-file.js';
import { checkExactlyOne, type Definition, type ValidatedFile } from './definition.js';
import { inlineSchema, pathCandidates } from './inline-schema.js';
import { checkArgumentNames } from './lint.js';

/** The bindings, by the `x-tool` key that selects each. `optionKeys` are the other keys that the binding reads. */
const bindings: Record<string, { binding: Binding<never>; optionKeys: string[] }> = {
  module: { binding: moduleBinding('x-tool'), optionKeys: ['cwd', 'env'] },
  command: { binding: command, optionKeys: ['stdin', 'cwd', 'env', 'okExitCodes', 'allowLeadingDash'] },
  http: { binding: http, optionKeys: [] },
  sql: { binding: sql, optionKeys: [] },
};

const OPTION_KEYS = new Set(Object.values(bindings).flatMap(({ optionKeys }) => optionKeys));

export function defineTool(tool: ValidatedFile<ToolFile['x-tool']>): Definition {
  const { name, keys, schema, document, variables } = tool;
  const unbound = checkExactlyOne('x-tool', keys, Object.keys(bindings));
  if (unbound.length > 0) return { diagnostics: unbound };
  const [chosen, { binding, optionKeys }] = Object.entries(bindings).find(([key]) => key in keys)!;
  const output = keys.output && inlineSchema(keys.output, document, ['x-tool', 'output']);
  const bound = new BoundFile(tool, binding);

  async function implement(): Promise<Implementation<Output>> {
    const validate = output && (await compileSchema(output.schema, { useDefaults: false }));
    const implementation = await bound.implement(async (result, { onPaths, fromRunner }, context) => {
      const room = { context, maxBytes: context.maxBytes, variables };
      const { content, structuredContent } = toResult(validate ? asData(result, validate, room) : result, !!validate);
      if (onPaths.length > 0) content.unshift({ type: 'text', text: onPaths.join('\n') });
      if (fromRunner.length === 0) return new Reply(await cutContent(content, room), structuredContent);
      const text = await cutText(fromRunner.join('\n'), { ...room, maxBytes: room.maxBytes / 2 });
      const parts = await cutContent(content, { ...room, maxBytes: room.maxBytes - Buffer.byteLength(text) });
      return new Reply([...parts, { type: 'text', text }], structuredContent);
    });
    return {
      ...implementation,
      async run(args, context) {
        try {
          return await implementation.run(args, context);
        } catch (error) {
          if (!(error instanceof ToolError)) throw error;
          throw new ToolError(
            error.code,
            await cutText(error.explanation, { context, maxBytes: context.maxBytes, variables }, true),
          );
        }
      },
    };
  }

  const file = { ...schema, 'x-tool': { openWorld: chosen === 'http' || undefined, ...keys, output: output?.schema } };
  return {
    diagnostics: [
      ...Object.keys(keys)
        .filter((key) => OPTION_KEYS.has(key) && !optionKeys.includes(key))
        .map((key) => ({
          at: ['x-tool', key],
          message: `${quote(key)} means nothing beside ${quote(chosen)}.`,
          fix: 'Remove it.',
        })),
      ...checkArgumentNames(schema),
      ...checkEffect(keys.effect, schema),
      ...(output?.diagnostics ?? []),
      ...(binding.check?.(tool as never) ?? []),
    ],
    entries: {
      tools: [
        { ...toolFrom(name, file, lazy(implement)), dryRun: () => bound.dryRun(), interactive: chosen === 'module' },
      ],
    },
    bound,
  };
}

function checkEffect(effect: string, { properties }: Schema): Diagnostic[] {
  const onlyReads = pathCandidates({ properties }).every(({ 'x-path': access = 'read' }) => access === 'read');
  if (effect !== 'read' || onlyReads) return [];
  const message = 'The effect is "read", but an argument is a path to write.';
  return [{ at: ['x-tool', 'effect'], message, fix: 'Make it "write", so that --read-only turns the tool off.' }];
}

/** A client refuses a whole result whose data does not fit the tool's output schema. */
function asData(output: Output, validate: Validator, { context: { maxDataBytes }, variables }: Room): Output {
  const data: unknown =
    typeof output === 'string' ? parseExactJson(output) : output instanceof Reply ? output.data : output;
  if (isObject(data) && validate(data)) {
    const text = variables.redact(JSON.stringify(data));
    if (fits(text, maxDataBytes)) return output instanceof Reply ? output : data;
    const problem = `The tool ran, but its data is over the limit of ${count(maxDataBytes, 'byte')} for a result.`;
    throw new ToolError('too_large', `${problem} Here it is as text:\n${text}`);
  }
  const [error] = isObject(data) ? (validate.errors ?? []) : [];
  const reason = error ? `${error.instancePath || 'it'} ${error.message}` : 'it is not a JSON object';
  const shown = typeof output === 'string' ? output : (JSON.stringify(data) ?? '');
  const mayBeLongInteger = /integer|number/.test(String(error?.params.type)) && /\d{16}/.test(shown);
  const hint = mayBeLongInteger ? ' An integer too long for JavaScript becomes a string: allow for one.' : '';
  throw new ToolError(
    'failed',
    `The tool ran, but its result does not fit its "output" schema: ${reason}.${hint}\n${shown}`.trim(),
  );
}
