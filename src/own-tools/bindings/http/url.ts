import { ToolError } from '../../../core/errors.js';
import type { JsonObject } from '../../../core/json.js';
import { quote } from '../../../core/text.js';
import type { Variables } from '../../../core/variables.js';
import { argumentValue, asText, parseTemplate, type Template } from '../../placeholders.js';

/** An empty, `.` or `..` path segment, which URL parsers and servers normalise away. */
const DOT_SEGMENT = /^(\.|%2e){0,2}$/i;

/** The escapes that `allowReserved` undoes. The other reserved characters would end or split the value. */
const RESERVED = {
  path: /%(2[146-9A-CF]|3[ABD]|40|25(?=[\dA-Fa-f]{2}))/g,
  query: /%(2[147-9ACF]|3[ABF]|40|25(?=[\dA-Fa-f]{2}))/g,
};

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

export function fillUrl(template: Template, args: JsonObject, allowReserved: string[] = []): URL {
  let url = '';
  const inPath: [name: string, first: number, end: number][] = [];
  const segments = (): string[] => url.split(/[?#]/, 1)[0]!.split(/[/\\]/);
  for (const part of template) {
    if (typeof part === 'string') {
      url += part;
      continue;
    }
    const [place, first] = [/[?#]/.test(url) ? 'query' : 'path', segments().length - 1] as const;
    const encode = (text: string): string =>
      allowReserved.includes(part.argument) ? encodeReserved(text, place) : encodeStrictly(text);
    url += itemsOf(argumentValue(args, part.argument)).map(encode).join(',');
    if (place === 'path') inPath.push([part.argument, first, segments().length]);
  }
  const [name] =
    inPath.find(([, first, end]) =>
      segments()
        .slice(first, end)
        .some((one) => DOT_SEGMENT.test(one)),
    ) ?? [];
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

/** RFC 6570's simple expansion. `encodeURIComponent` leaves five reserved characters, which OData's paths give a meaning. */
function encodeStrictly(text: string): string {
  return encodeComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** RFC 6570's reserved expansion, as OpenAPI's `allowReserved` has it. */
export function encodeReserved(text: string, place: keyof typeof RESERVED = 'query'): string {
  return encodeComponent(text).replace(RESERVED[place], (escape) => decodeURIComponent(escape));
}
