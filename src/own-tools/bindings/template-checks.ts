import { findStrings, type JsonPath } from '../../core/json.js';
import { propertySchema, type Schema } from '../../core/schema.js';
import { didYouMean, quote } from '../../core/text.js';
import { warning, type Diagnostic } from '../diagnostics.js';
import { argumentsOf, parseTemplate, placeholdersIn } from '../placeholders.js';
import type { UserTool } from './binding.js';

/** Placeholders that name no argument, and variables that are not set, anywhere within `value`. */
export function checkTemplates({ schema, variables }: UserTool<unknown>, value: unknown, at: JsonPath): Diagnostic[] {
  return findStrings(value, at).flatMap(([text, at]) => {
    if (!text.includes('{')) return [];
    const unset: Diagnostic[] = [];
    const template = parseTemplate(text, {
      value(name, fallback) {
        if (fallback === undefined && variables.value(name, '') === '') {
          const fix = `Set it where Pegboard starts, such as under "env" in the client's settings.`;
          unset.push(warning(at, `The environment variable ${name} is not set.`, fix));
        }
        return '';
      },
    });
    return [...unset, ...unknownArguments(argumentsOf(template), schema, at)];
  });
}

export function unknownArguments(names: string[], schema: Schema, at: JsonPath): Diagnostic[] {
  return names
    .filter((name) => !propertySchema(schema, name))
    .map((name) => ({
      at,
      message: `There is no argument ${quote(name)}.`,
      fix:
        didYouMean(name, Object.keys(schema.properties ?? {})) ??
        'Add it to "properties". To write {{ as plain text, double it.',
    }));
}

/** Reports every placeholder in `value`. */
export function forbidPlaceholders(value: unknown, at: JsonPath, message: string, fix: string): Diagnostic[] {
  return findStrings(value, at).flatMap(([text, at]) => (placeholdersIn(text).length > 0 ? { at, message, fix } : []));
}

/** Reports placeholders for optional arguments in a text that, unlike a header or a query field, cannot be omitted. */
export function forbidOptional(text: string, schema: Schema, at: JsonPath, otherwise: string): Diagnostic[] {
  const isOptional = (name: string): boolean => {
    const argument = propertySchema(schema, name);
    return argument !== undefined && argument.default === undefined && !schema.required?.includes(name);
  };
  return placeholdersIn(text)
    .filter(isOptional)
    .map((name) => ({
      at,
      message: `${quote(at.at(-1))} cannot do without ${quote(name)}, which is optional.`,
      fix: `Add it to "required", give it a default, or ${otherwise}.`,
    }));
}
