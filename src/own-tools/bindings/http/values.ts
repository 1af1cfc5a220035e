import { ToolError } from '../../../core/errors.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import { quote } from '../../../core/text.js';
import type { Variables } from '../../../core/variables.js';
import { asText, fill, isComplete, loneArgument, parseTemplate, valueOf } from '../../placeholders.js';
import type { Fields } from './http.js';
import { encodeComponent, itemsOf } from './url.js';

/** Gives undefined for a value that is to be left out. */
type Build<Value> = (args: JsonObject) => Value | undefined;

/** A lone placeholder keeps its type. What names an absent argument is left out, as is an object with nothing left. */
export function compileJson(value: unknown, variables: Variables): Build<unknown> {
  if (typeof value === 'string') {
    const template = parseTemplate(value, variables);
    const name = loneArgument(template);
    if (name !== undefined) return (args) => valueOf(args, name);
    return (args) => (isComplete(template, args) ? fill(template, args) : undefined);
  }
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0) return () => value;
  const members = Object.entries(value).map(([key, member]) => [key, compileJson(member, variables)] as const);
  return (args) => {
    const kept = members.map(([key, build]) => [key, build(args)] as const).filter(([, built]) => built !== undefined);
    if (kept.length === 0) return undefined;
    return Array.isArray(value) ? kept.map(([, built]) => built) : Object.fromEntries(kept);
  };
}

/** A query string or a form body. */
export function compileFields(fields: Fields | string, variables: Variables): (args: JsonObject) => string {
  if (typeof fields === 'string') {
    const build = compileJson(fields, variables);
    return (args) => {
      const whole = build(args) ?? {};
      if (isObject(whole)) return encodeFields(Object.entries(whole));
      throw new ToolError('invalid_arguments', `The form must be an object of fields, not ${quote(whole)}.`);
    };
  }
  const members = Object.entries(fields).map(([name, field]): [string, Build<unknown>] => {
    if (typeof field !== 'object') return [name, compileJson(field, variables)];
    const build = compileJson(field.join, variables);
    return [name, (args) => itemsOf(build(args)).join(field.with) || undefined];
  });
  return (args) => encodeFields(members.map(([name, build]) => [name, build(args)]));
}

/** An array of plain values repeats its name. Whatever lies deeper is named with brackets, as in `a[b][]`. */
function encodeFields(fields: [string, unknown][]): string {
  return fields.flatMap(([name, value]) => pairsOf(name, value, '')).join('&');
}

function pairsOf(name: string, value: unknown, itemMark: string): string[] {
  if (value === undefined || value === null) return [];
  if (typeof value !== 'object') return [`${encodeComponent(name)}=${encodeComponent(asText(value))}`];
  return Object.entries(value).flatMap(([key, member]) =>
    pairsOf(Array.isArray(value) && typeof member !== 'object' ? name + itemMark : `${name}[${key}]`, member, '[]'),
  );
}
