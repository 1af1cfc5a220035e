import { lazy } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { Implementation } from '../../core/operation.js';
import type { Redact } from '../../core/redact.js';
import { Reply, toResult, type Output } from '../../core/result.js';
import type { Schema, Validator } from '../../core/schema.js';
import { quote } from '../../core/text.js';
import { excerpt, type Binding, type Diagnostic } from '../bindings/binding.js';
import command from '../bindings/command/command.js';
import http from '../bindings/http/http.js';
import { moduleBinding } from '../bindings/module/module.js';
import sql from '../bindings/sql.js';
import { toolFrom, type ToolFile } from '../entries.js';
import { parseExactJson } from '../json.js';
import { BoundFile, compileSchema } from './bound-file.js';
import { choiceMistakes, type Checked, type Draft } from './definition.js';
import { inlineSchema, searchedForPaths } from './inline-schema.js';

/** By the key of `x-tool` that chooses each, with the other keys that may stand beside it. */
export const bindings: Record<string, { binding: Binding<never>; beside: string[] }> = {
  module: { binding: moduleBinding('x-tool'), beside: ['cwd', 'env'] },
  command: { binding: command, beside: ['stdin', 'cwd', 'env'] },
  http: { binding: http, beside: [] },
  sql: { binding: sql, beside: [] },
};

const BINDINGS = Object.entries(bindings);
const SIDE_KEYS = new Set(Object.values(bindings).flatMap(({ beside }) => beside));

export function draftTool(tool: Checked<ToolFile['x-tool']>): Draft {
  const { name, keys, schema, written, variables } = tool;
  const unbound = choiceMistakes('x-tool', keys, Object.keys(bindings));
  if (unbound.length > 0) return { mistakes: unbound };
  const [chosen, { binding, beside }] = BINDINGS.find(([key]) => key in keys)!;
  const output = keys.output && inlineSchema(keys.output, written, ['x-tool', 'output']);
  const bound = new BoundFile(tool, binding);

  async function implement(): Promise<Implementation<Output>> {
    const validate = output && (await compileSchema(output.schema, { useDefaults: false }));
    return bound.implement((result, notes) =>
      withNotes(validate ? asData(result, validate, variables.redact) : result, notes),
    );
  }

  // Object.assign is quicker than a spread here, which counts with hundreds of files.
  const section = Object.assign({ openWorld: chosen === 'http' || undefined }, keys, { output: output?.schema });
  const file = Object.assign({}, schema, { 'x-tool': section });
  return {
    mistakes: [
      ...Object.keys(keys)
        .filter((key) => SIDE_KEYS.has(key) && !beside.includes(key))
        .map((key) => ({
          at: ['x-tool', key],
          message: `${quote(key)} means nothing beside ${quote(chosen)}.`,
          fix: 'Remove it.',
        })),
      ...effectMistakes(keys.effect, schema),
      ...(output?.mistakes ?? []),
      ...(binding.mistakes?.(tool as never) ?? []),
    ],
    entries: {
      tools: [
        Object.assign(toolFrom(name, file, lazy(implement)), {
          dryRun: () => bound.dryRun(),
          interactive: chosen === 'module',
        }),
      ],
    },
    bound,
  };
}

function effectMistakes(effect: string, { properties }: Schema): Diagnostic[] {
  const onlyReads = searchedForPaths({ properties }).every(({ 'x-path': access = 'read' }) => access === 'read');
  if (effect !== 'read' || onlyReads) return [];
  const message = 'The effect is "read", but an argument is a path to write.';
  return [{ at: ['x-tool', 'effect'], message, fix: 'Make it "write", so that --read-only turns the tool off.' }];
}

/** A client refuses a whole result whose data does not fit the tool's output schema. */
function asData(output: Output, validate: Validator, redact: Redact): Output {
  const data: unknown =
    typeof output === 'string' ? parseExactJson(output) : output instanceof Reply ? output.data : output;
  if (isObject(data) && validate(data)) return output instanceof Reply ? output : data;
  const [error] = isObject(data) ? (validate.errors ?? []) : [];
  const reason = error ? `${error.instancePath || 'it'} ${error.message}` : 'it is not a JSON object';
  const shown = excerpt(typeof output === 'string' ? output : (JSON.stringify(data) ?? ''), 'start', redact);
  throw new ToolError(
    'failed',
    `The tool ran, but its result does not fit its "output" schema: ${reason}.\n${shown}`.trim(),
  );
}

/** The notes come first, where no cut can take them. */
function withNotes(output: Output, notes: string[]): Output {
  if (notes.length === 0) return output;
  const { content, structuredContent } = toResult(output, true);
  return new Reply([{ type: 'text', text: notes.join('\n') }, ...content], structuredContent);
}
