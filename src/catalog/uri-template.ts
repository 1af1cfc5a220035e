import { ToolError } from '../core/errors.js';
import { quote } from '../core/text.js';

const VARIABLE = /\{(\+?)(\w+)\}/;

export function isTemplate(uri: string): boolean {
  return VARIABLE.test(uri);
}

export function templateVariables(uri: string): string[] {
  return uri.split(VARIABLE).filter((_, index) => index % 3 === 2);
}

/** The percent-decoded values of `{name}` (one segment) and `{+name}` (any text), if `uri` fits the template. */
export function matchTemplate(template: string, uri: string): Record<string, string> | undefined {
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
  return position === uri.length ? Object.fromEntries(values.map(([name, value]) => [name, decode(value)])) : undefined;
}

function decode(value: string): string {
  try {
    return decodeURIComponent(value);
  } catch {
    throw new ToolError('invalid_arguments', `${quote(value)} is not valid percent-encoding.`, 'Write a % as %25.');
  }
}
