import { ToolError } from './errors.js';
import type { JsonObject } from './json.js';
import { quote } from './text.js';

const VARIABLE = /\{(\+?)([^}]+)\}/;

export function isTemplate(uri: string): boolean {
  return uri.includes('{');
}

/**
 * The values of `{name}` (one segment) and `{+name}` (any text), if `uri` fits a template that has only those.
 * A value ends at the first place where the text after it fits, with no backtracking, so the time is linear.
 */
export function matchSimpleTemplate(
  template: string,
  uri: string,
  read: (value: string, name: string) => unknown = percentDecode,
): JsonObject | undefined {
  const [start = '', ...rest] = template.split(VARIABLE);
  if (!uri.startsWith(start)) return undefined;
  const values: [string, string][] = [];
  let position = start.length;
  for (let index = 0; index < rest.length; index += 3) {
    const [plus, name = '', after = ''] = rest.slice(index, index + 3);
    const end = index + 3 === rest.length ? uri.length - after.length : uri.indexOf(after, position + 1);
    const value = uri.slice(position, end);
    if (end <= position || !uri.startsWith(after, end) || (!plus && value.includes('/'))) return undefined;
    values.push([name, value]);
    position = end + after.length;
  }
  return position === uri.length
    ? Object.fromEntries(values.map(([name, value]) => [name, read(value, name)]))
    : undefined;
}

export function percentDecode(value: string): string {
  try {
    return decodeURIComponent(value);
  } catch {
    throw new ToolError('invalid_arguments', `${quote(value)} is not valid percent-encoding.`, 'Write a % as %25.');
  }
}
