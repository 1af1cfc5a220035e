import type { Schema } from '../../core/schema.js';
import { didYouMean, quote } from '../../core/text.js';
import { warning, type Diagnostic } from '../bindings/binding.js';

/** Cursor allows 60 characters for the server's name and the tool's together. */
const LONGEST_FITTING_NAME = 60 - 'pegboard'.length;

/** What is sound JSON Schema, but makes one client or another reject the tool. It looks at one level only. */
export function clientMistakes(schema: Schema, at: Diagnostic['at'], isRoot: boolean): Diagnostic[] {
  const mistakes: Diagnostic[] = [];
  const reject = (key: string, what: string, fix: string): void =>
    void mistakes.push(warning([...at, key], `Some clients reject ${what}.`, fix));
  if (Array.isArray(schema.type)) reject('type', 'a list of types', 'Choose one, or use "anyOf".');
  if (schema.type === 'array' && schema.items === undefined) reject('type', 'an array without "items"', 'Add "items".');
  for (const key of isRoot ? ['oneOf', 'anyOf', 'allOf'] : []) {
    if (key in schema) reject(key, `${quote(key)} at the top of a schema`, 'Say the rule in the description instead.');
  }
  return mistakes;
}

export function nameMistakes(name: string): Diagnostic[] {
  if (!/^[\w-]{1,64}$/.test(name)) {
    const fix = 'Rename the file: up to 64 letters a to z, digits, _ and -.';
    return [{ at: [], message: `${quote(name)} cannot be a name.`, fix }];
  }
  const fix = `Keep it to ${LONGEST_FITTING_NAME} characters.`;
  return name.length > LONGEST_FITTING_NAME ? [warning([], 'Some clients reject so long a name.', fix)] : [];
}

/** What keeps a model from filling the arguments in. */
export function argumentMistakes({ properties = {}, required = [] }: Schema): Diagnostic[] {
  const names = Object.keys(properties);
  return [
    ...names
      .filter((name) => !properties[name]?.description?.trim())
      .map((name) =>
        warning(['properties', name], `${quote(name)} has no description.`, 'Say what the model should put there.'),
      ),
    ...required
      .filter((name) => !names.includes(name))
      .map((name) => ({
        at: ['required'],
        message: `${quote(name)} is required, but is not among the "properties".`,
        fix: didYouMean(name, names) ?? 'Add it there.',
      })),
  ];
}
