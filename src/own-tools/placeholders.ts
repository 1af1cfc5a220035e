import type { JsonObject } from '../core/json.js';
import { RefusedPath, ResolvedPath } from '../core/paths.js';
import { VARIABLE, type Variables } from '../core/variables.js';

/** `{{{{`, which stands for `{{`, or else `{{name}}`. */
const PLACEHOLDER = /\{\{\{\{|\{\{\s*(?<argument>\w[\w.-]*)\s*\}\}/g;
const VARIABLE_OR_PLACEHOLDER = new RegExp(`${VARIABLE.source}|${PLACEHOLDER.source}`, 'g');

/** A tool file's string with its environment variables expanded: literal text, and placeholders for arguments. */
export type Template = (string | { argument: string })[];

/** Parses in one pass, so the value of a variable or an argument is never itself expanded. */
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

/** The names of the arguments that `text` has placeholders for. */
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

/** An absent argument becomes empty text. `encode` escapes each value for its destination. */
export function fill(
  template: Template,
  args: JsonObject,
  encode: (value: unknown, name: string) => string = asText,
): string {
  return template
    .map((part) => (typeof part === 'string' ? part : encode(argumentValue(args, part.argument), part.argument)))
    .join('');
}

/** Fills in named templates, such as headers. One that uses an absent argument is omitted. */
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

/** A prompt or a resource cannot report that a path was omitted, so a refused path fails the request. */
function plainPath(_: string, value: unknown): unknown {
  if (value instanceof RefusedPath) throw value.error;
  return value instanceof ResolvedPath ? value.real : value;
}
