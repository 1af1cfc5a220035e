import { ToolError } from '../../../core/errors.js';
import type { JsonObject } from '../../../core/json.js';
import { quote } from '../../../core/text.js';
import type { Variables } from '../../../core/variables.js';
import { fill, fillMembers, parseMembers, parseTemplate } from '../../placeholders.js';
import type { HttpSpec } from './http.js';
import { fillUrl, itemsOf, parseUrl } from './url.js';
import { compileFields, compileJson } from './values.js';

export interface Request {
  method: string;
  url: URL;
  /** With lower-case names. */
  headers: Record<string, string>;
  body: string | undefined;
}

interface Body {
  type: string;
  build: (args: JsonObject) => string | undefined;
}

/** Turns `x-tool.http` into a function from a call's arguments to its request. */
export function compileRequest(http: HttpSpec, variables: Variables): (args: JsonObject) => Request {
  const address = parseUrl(http.url, variables);
  const queryFor = compileFields(http.query ?? {}, variables);
  const headers = parseMembers(http.headers, variables);
  const authorization = basicAuthorization(http, variables);
  const content = compileBody(http, variables);

  return (args) => {
    const url = fillUrl(address, args);
    const query = queryFor(args);
    if (query !== '') url.search = url.search ? `${url.search}&${query}` : query;
    const body = content?.build(args);
    const own = Object.entries(fillMembers(headers, args, headerText));
    return {
      method: http.method ?? 'GET',
      url,
      headers: {
        ...(content && body !== undefined && { 'content-type': content.type }),
        ...(authorization && { authorization }),
        // A token that was read from a file often ends with a line break.
        ...Object.fromEntries(own.map(([name, value]) => [name.toLowerCase(), value.trim()])),
      },
      body,
    };
  };
}

function compileBody({ json, form, body }: HttpSpec, variables: Variables): Body | undefined {
  if (form !== undefined) return { type: 'application/x-www-form-urlencoded', build: compileFields(form, variables) };
  if (body !== undefined) {
    const template = parseTemplate(body, variables);
    return { type: 'text/plain; charset=utf-8', build: (args) => fill(template, args) };
  }
  if (json === undefined) return undefined;
  const build = compileJson(json, variables);
  const whenEmpty = typeof json === 'string' ? undefined : Array.isArray(json) ? '[]' : '{}';
  return {
    type: 'application/json',
    build: (args) => JSON.stringify(build(args)) ?? whenEmpty,
  };
}

function basicAuthorization({ basicAuth }: HttpSpec, variables: Variables): string | undefined {
  if (!basicAuth) return undefined;
  const written = `${basicAuth.username}:${basicAuth.password ?? ''}`;
  const encoded = Buffer.from(fill(parseTemplate(written, variables), {})).toString('base64');
  return `Basic ${variables.hide(encoded, `base64(${written})`)}`;
}

function headerText(value: unknown, name: string): string {
  const text = itemsOf(value).join(',');
  if (!/[^\t -~\xa0-\xff]/.test(text)) return text;
  throw new ToolError(
    'invalid_arguments',
    `${quote(name)} goes into a header, which cannot hold a line break or a character beyond Latin-1.`,
  );
}
