import { ToolError } from '../../../core/errors.js';
import type { JsonObject } from '../../../core/json.js';
import { quote } from '../../../core/text.js';
import type { Variables } from '../../../core/variables.js';
import { argumentValue, asText, parseTemplate, type Template } from '../../placeholders.js';

/** An empty, `.` or `..` path segment, which URL parsers and servers normalise away. */
const DOT_SEGMENT = /^(\.|%2e){0,2}$/i;

/** A URL's template, whose origin is fixed before its first placeholder. */
export function parseUrlTemplate(text: string, variables: Pick<Variables, 'value'>): Template {
  const parts: Template = [];
  for (const part of parseTemplate(text, variables)) {
    const last = parts.at(-1);
    if (typeof part !== 'string' || typeof last !== 'string') parts.push(part);
    // A base URL may or may not end in a slash, so a doubled slash is collapsed.
    else parts[parts.length - 1] = last + (/[^/:]\/$/.test(last) ? part.replace(/^\//, '') : part);
  }
  const [start] = parts;
  if (typeof start === 'object' || (parts.length > 1 && /^https?:\/\/[^/?#]*$/i.test(start ?? ''))) {
    throw new ToolError('failed', 'A placeholder may not stand in the host of "url", or right after it.');
  }
  if (!/^https?:\/\/[^/\\\s]/i.test(start ?? '') || !URL.canParse(start ?? '')) {
    throw new ToolError('failed', `"url" does not begin with http:// or https:// and a host: ${quote(text)}.`);
  }
  return parts;
}

export function fillUrl(template: Template, args: JsonObject): URL {
  let url = '';
  const inPath: [name: string, segment: number][] = [];
  const segments = (): string[] => url.split(/[?#]/, 1)[0]!.split(/[/\\]/);
  for (const part of template) {
    if (typeof part === 'object' && !/[?#]/.test(url)) inPath.push([part.argument, segments().length - 1]);
    url += typeof part === 'string' ? part : itemsOf(argumentValue(args, part.argument)).map(encodeComponent).join(',');
  }
  const [name] = inPath.find(([, segment]) => DOT_SEGMENT.test(segments()[segment]!)) ?? [];
  if (name === undefined) return new URL(url);
  throw new ToolError(
    'invalid_arguments',
    `${quote(name)} may not be ${quote(args[name])}: the request would go to another path.`,
  );
}

export function itemsOf(value: unknown): string[] {
  return (Array.isArray(value) ? value : [value]).map(asText);
}

export function encodeComponent(text: string): string {
  if (text.isWellFormed()) return encodeURIComponent(text);
  throw new ToolError('invalid_arguments', 'An argument holds half a character, which a URL cannot carry.');
}
