import { ToolError } from '../../../core/errors.js';
import { isObject, type JsonObject } from '../../../core/json.js';
import type { Schema } from '../../../core/schema.js';
import { quote } from '../../../core/text.js';
import type { Variables } from '../../../core/variables.js';
import {
  argumentValue,
  asText,
  fill,
  fillMembers,
  isComplete,
  parseMembers,
  parseTemplate,
  placeholdersIn,
  soleArgument,
} from '../../placeholders.js';
import type { HttpFields, HttpParts, HttpSpec } from '../keys.js';
import { stringifyExact, withBigInts } from './int64.js';
import { encodeComponent, encodeReserved, fillUrl, itemsOf, parseUrlTemplate } from './url.js';

/** `file` is a real path. */
export interface FilePart {
  file: string;
  filename?: string;
  type?: string;
}

export type Part = { name: string } & (FilePart | { text: string; type?: string });

/** A body that is read from files as it is sent. */
export type Upload = FilePart | { parts: Part[] };

export interface BuiltRequest {
  method: string;
  url: URL;
  /** With lower-case names. */
  headers: Record<string, string>;
  body: string | undefined;
  upload: Upload | undefined;
}

interface Body {
  type: string;
  build: (args: JsonObject) => string | undefined;
}

/** Turns `x-tool.http` into a function from a call's arguments to its request. */
export function compileRequest(
  http: HttpSpec,
  variables: Variables,
  schema: Schema = {},
): (args: JsonObject) => BuiltRequest {
  const address = parseUrlTemplate(http.url, variables);
  const headers = parseMembers(http.headers, variables);
  const authorization = basicAuthorization(http, variables);
  const stringify = jsonEncoder(schema);
  const queryFor = compileFields(http.query ?? {}, stringify, variables, http.allowReserved);
  const content = compileBody(http, stringify, variables);
  const uploadFor = compileUpload(http, stringify, variables);

  return (args) => {
    const url = fillUrl(address, args, http.allowReserved);
    const query = queryFor(args);
    if (query !== '') url.search = url.search ? `${url.search}&${query}` : query;
    const [body, upload] = [content?.build(args), uploadFor?.(args)];
    const isOmitted = http.optionalBody && !body && (!upload || ('parts' in upload && upload.parts.length === 0));
    const own = Object.entries(fillMembers(headers, args, headerText)).filter(
      ([name]) => !isOmitted || name.toLowerCase() !== 'content-type',
    );
    return {
      method: http.method ?? 'GET',
      url,
      headers: {
        ...(content && body !== undefined && !isOmitted && { 'content-type': content.type }),
        ...(authorization && { authorization }),
        // A token that was read from a file often ends with a line break.
        ...Object.fromEntries(own.map(([name, value]) => [name.toLowerCase(), value.trim()])),
      },
      body: isOmitted ? undefined : body,
      upload: isOmitted ? undefined : upload,
    };
  };
}

/** The JSON text of what `build` makes of the arguments. */
type JsonEncoder = (build: Build<unknown>, args: JsonObject) => string | undefined;

function jsonEncoder(schema: Schema): JsonEncoder {
  if (!/"u?int64"/.test(JSON.stringify(schema))) return (build, args) => JSON.stringify(build(args));
  return (build, args) => {
    const value = build(withBigInts(args, [schema]) as JsonObject);
    return value === undefined ? undefined : stringifyExact(value);
  };
}

function compileBody(
  { json, form, body, optionalBody, allowReserved }: HttpSpec,
  stringify: JsonEncoder,
  variables: Variables,
): Body | undefined {
  if (form !== undefined)
    return {
      type: 'application/x-www-form-urlencoded',
      build: compileFields(form, stringify, variables, allowReserved),
    };
  if (body !== undefined) {
    const template = parseTemplate(body, variables);
    return { type: 'text/plain; charset=utf-8', build: (args) => fill(template, args) };
  }
  if (json === undefined) return undefined;
  const build = compileJson(json, variables);
  const whenEmpty = typeof json === 'string' || optionalBody ? undefined : Array.isArray(json) ? '[]' : '{}';
  return {
    type: 'application/json',
    build: (args) => stringify(build, args) ?? whenEmpty,
  };
}

function compileUpload(
  { bodyFile, multipart }: HttpSpec,
  stringify: JsonEncoder,
  variables: Variables,
): Build<Upload> | undefined {
  if (multipart) {
    const parts = Object.entries(multipart).map(([name, part]) => compilePart(name, part, stringify, variables));
    return (args) => ({ parts: parts.flatMap((build) => build(args)) });
  }
  if (bodyFile === undefined) return undefined;
  const build = compileJson(bodyFile, variables);
  return (args) => {
    const file = build(args);
    return typeof file === 'string' ? { file } : undefined;
  };
}

/** A list of files or of plain values repeats the part. An object, or a list that holds one, is sent as JSON. */
function compilePart(
  name: string,
  part: HttpParts[string],
  stringify: JsonEncoder,
  variables: Variables,
): (args: JsonObject) => Part[] {
  if (typeof part === 'object' && 'file' in part) {
    const build = compileJson(part, variables);
    return (args) => {
      const { file, filename, type } = (build(args) ?? {}) as JsonObject;
      const options = { filename: asText(filename) || undefined, type: asText(type) || undefined };
      return itemsOf(file ?? []).map((real) => ({ name, file: real, ...options }));
    };
  }
  const isJson = typeof part === 'object' && 'json' in part;
  const build = compileJson(typeof part !== 'object' ? part : 'json' in part ? part.json : part.text, variables);
  const typeFor = compileJson(typeof part === 'object' ? part.type : undefined, variables);
  return (args) => {
    const [value, type] = [build(args), asText(typeFor(args)) || undefined];
    if (value === undefined || value === null) return [];
    const items = [value].flat().filter((item) => item !== null);
    if (isJson || items.some((item) => typeof item === 'object'))
      return [{ name, text: stringify(build, args)!, type: type ?? 'application/json' }];
    return items.map((item) => ({ name, text: asText(item), type }));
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

/** Gives undefined for a value that is to be left out. */
type Build<Value> = (args: JsonObject) => Value | undefined;

/**
 * A string that is just one placeholder keeps the argument's type. A value that uses an absent argument is omitted, as
 * is an object or array that this leaves empty.
 */
function compileJson(value: unknown, variables: Variables): Build<unknown> {
  if (typeof value === 'string') {
    const template = parseTemplate(value, variables);
    const name = soleArgument(template);
    if (name !== undefined) return (args) => argumentValue(args, name);
    return (args) => (isComplete(template, args) ? fill(template, args, textInJson) : undefined);
  }
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0) return () => value;
  const members = Object.entries(value).map(([key, member]) => [key, compileJson(member, variables)] as const);
  return (args) => {
    const kept = members.map(([key, build]) => [key, build(args)] as const).filter(([, built]) => built !== undefined);
    if (kept.length === 0) return undefined;
    return Array.isArray(value) ? kept.map(([, built]) => built) : Object.fromEntries(kept);
  };
}

/** Within a string, a 64-bit integer is its digits. */
function textInJson(value: unknown): string {
  return typeof value === 'string' ? value : stringifyExact(value);
}

/** A query string or a form body. */
function compileFields(
  fields: HttpFields | string,
  stringify: JsonEncoder,
  variables: Variables,
  allowReserved: string[] = [],
): (args: JsonObject) => string {
  const encoderFor = (text: unknown): Encode =>
    placeholdersIn(asText(text)).some((name) => allowReserved.includes(name))
      ? (one) => encodeReserved(one)
      : encodeComponent;
  if (typeof fields === 'string') {
    const [build, encode] = [compileJson(fields, variables), encoderFor(fields)];
    return (args) => {
      const whole = build(args) ?? {};
      if (isObject(whole))
        return Object.entries(whole)
          .flatMap(([name, value]) => pairsOf(name, value, encode))
          .join('&');
      throw new ToolError('invalid_arguments', `The form must be an object of fields, not ${quote(whole)}.`);
    };
  }
  const members = Object.entries(fields).map(([name, field]): ((args: JsonObject) => string[]) => {
    const source =
      typeof field !== 'object' ? field : 'join' in field ? field.join : 'json' in field ? field.json : field.each;
    const [build, encode] = [compileJson(source, variables), encoderFor(source)];
    if (typeof field !== 'object') return (args) => pairsOf(name, build(args), encode);
    if ('json' in field)
      return (args) =>
        pairsOf(
          name,
          stringify((exact) => build(exact) ?? undefined, args),
          encode,
        );
    if ('each' in field) {
      const itemsFor = (args: JsonObject): unknown[] => [build(args) ?? []].flat();
      return (args) =>
        itemsFor(args).flatMap((item, index) =>
          pairsOf(
            name,
            item && typeof item === 'object' ? stringify((exact) => itemsFor(exact)[index], args) : item,
            encode,
          ),
        );
    }
    // A plain comma between the items tells them from a comma within one.
    const separator = encodeComponent(field.with).replaceAll('%2C', ',');
    return (args) => {
      const joined = itemsOf(build(args))
        .map((item) => encode(item).replaceAll(',', '%2C'))
        .join(separator);
      return joined === '' ? [] : [`${encodeComponent(name)}=${joined}`];
    };
  });
  return (args) => members.flatMap((pairsFor) => pairsFor(args)).join('&');
}

type Encode = (text: string) => string;

/** An array of primitives repeats its name. Nested values use bracket notation, as in `a[b][]`. */
function pairsOf(name: string, value: unknown, encode: Encode, itemSuffix = ''): string[] {
  if (value === undefined || value === null) return [];
  if (typeof value !== 'object') return [`${encodeComponent(name)}=${encode(asText(value))}`];
  return Object.entries(value).flatMap(([key, member]) =>
    pairsOf(
      Array.isArray(value) && typeof member !== 'object' ? name + itemSuffix : `${name}[${key}]`,
      member,
      encode,
      '[]',
    ),
  );
}
