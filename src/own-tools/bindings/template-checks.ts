import { isObject } from '../../core/json.js';
import { propertySchema, type Schema } from '../../core/schema.js';
import { didYouMean, quote } from '../../core/text.js';
import { argumentsOf, parseTemplate, placeholdersIn } from '../placeholders.js';
import { warning, type Diagnostic, type UserTool } from './binding.js';

type At = Diagnostic['at'];

/** Every string within a value, with the keys that lead to it. */
export function textsIn(value: unknown, at: At, found: [text: string, at: At][] = []): [text: string, at: At][] {
  if (typeof value === 'string') found.push([value, at]);
  else if (Array.isArray(value)) value.forEach((item, index) => textsIn(item, [...at, index], found));
  else if (isObject(value)) for (const key of Object.keys(value)) textsIn(value[key], [...at, key], found);
  return found;
}

/** Placeholders that name no argument, and variables that are not set, anywhere within `value`. */
export function templateMistakes({ schema, variables }: UserTool<unknown>, value: unknown, at: At): Diagnostic[] {
  return textsIn(value, at).flatMap(([text, at]) => {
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

export function unknownArguments(names: string[], schema: Schema, at: At): Diagnostic[] {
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

/** For a place where no argument may go. */
export function forbidPlaceholders(value: unknown, at: At, message: string, fix: string): Diagnostic[] {
  return textsIn(value, at).flatMap(([text, at]) => (placeholdersIn(text).length > 0 ? { at, message, fix } : []));
}

/** For a text that cannot be left out, as others are when an argument is absent. */
export function forbidOptional(text: string, schema: Schema, at: At, otherwise: string): Diagnostic[] {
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
