import type { JsonObject } from '../core/json.js';
import { RefusedPath, ResolvedPath } from '../core/paths.js';
import { VARIABLE, type Variables } from '../core/variables.js';

/** `{{{{`, which stands for `{{`, or else `{{name}}`. */
const PLACEHOLDER = /\{\{\{\{|\{\{\s*(?<argument>\w[\w.-]*)\s*\}\}/g;
const VARIABLE_OR_PLACEHOLDER = new RegExp(`${VARIABLE.source}|${PLACEHOLDER.source}`, 'g');

/** An author's text with its variables expanded: fixed text, and the places where arguments go. */
export type Template = (string | { argument: string })[];

/** One pass over the author's text, so neither a variable's value nor an argument's is ever searched. */
export function parseTemplate(text: string, variables: Pick<Variables, 'value'>): Template {
  if (!text.includes('{')) return text === '' ? [] : [text];
  const parts: Template = [];
  let position = 0;
  for (const { 0: token, index, groups: { argument, variable, fallback } = {} } of text.matchAll(
    VARIABLE_OR_PLACEHOLDER,
  )) {
    parts.push(text.slice(position, index));
    if (argument) parts.push({ argument });
    else parts.push(variable ? variables.value(variable, fallback) : token.slice(-2));
    position = index + token.length;
  }
  return [...parts, text.slice(position)].filter((part) => part !== '');
}

/** Escapes `text` so that it stands for itself in a tool file. */
export function literal(text: string): string {
  return text.replace(/\{\{|\$\{(?!\{)/g, (token) => (token === '{{' ? '{{{{' : '$${'));
}

/** The arguments that an author's text names. */
export function placeholdersIn(text: string): string[] {
  return text.includes('{{') ? argumentsOf(parseTemplate(text, { value: () => '' })) : [];
}

export function argumentsOf(template: Template): string[] {
  return template.flatMap((part) => (typeof part === 'string' ? [] : part.argument));
}

/** The argument's name, if it is all that the template holds. */
export function soleArgument([part, ...rest]: Template): string | undefined {
  return typeof part === 'object' && rest.length === 0 ? part.argument : undefined;
}

export function argumentValue(args: JsonObject, name: string): unknown {
  return Object.hasOwn(args, name) ? args[name] : undefined;
}

/** Whether every argument that the template names has a value. */
export function isComplete(template: Template, args: JsonObject): boolean {
  return argumentsOf(template).every((name) => (argumentValue(args, name) ?? null) !== null);
}

/** An absent argument leaves no text. `encode` fits each value to its place. */
export function fill(
  template: Template,
  args: JsonObject,
  encode: (value: unknown, name: string) => string = asText,
): string {
  return template
    .map((part) => (typeof part === 'string' ? part : encode(argumentValue(args, part.argument), part.argument)))
    .join('');
}

/** The members whose arguments are all given, filled in. */
export function fillMembers(
  members: [name: string, value: Template][],
  args: JsonObject,
  encode?: (value: unknown, name: string) => string,
): Record<string, string> {
  const given = members.filter(([, value]) => isComplete(value, args));
  return Object.fromEntries(given.map(([name, value]) => [name, fill(value, args, encode)]));
}

export function parseMembers(members: Record<string, string> = {}, variables: Variables): [string, Template][] {
  return Object.entries(members).map(([name, text]) => [name, parseTemplate(text, variables)]);
}

/** For prompts and resources, which go to the client as they are and so never expand a variable. */
export function fillText(text: string, args: JsonObject): string {
  return text.replace(PLACEHOLDER, (_, name?: string) => (name ? asText(argumentValue(args, name)) : '{{'));
}

export function asText(value: unknown): string {
  if (value instanceof ResolvedPath) return value.real;
  return typeof value === 'string'
    ? value
    : value === undefined || value === null
      ? ''
      : JSON.stringify(value, plainPath);
}

/** A prompt's or a resource's text has no place to say that a path was left out, so a refusal fails the request. */
function plainPath(_: string, value: unknown): unknown {
  if (value instanceof RefusedPath) throw value.error;
  return value instanceof ResolvedPath ? value.real : value;
}
