import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/text.js';
import type { HttpFields } from '../bindings/keys.js';
import type { RequestInput, ToolArguments } from './arguments.js';
import { dereferenced, keywordOf, listOf, stringOf, UnsupportedFeature } from './document.js';
import type { ApiOperation } from './operations.js';
import { choicesOf, membersOf, mergeAllOf, typesOf } from './schemas.js';

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** OpenAPI says to ignore the first three as parameters, and the rest belong to the connection. */
const RESERVED_HEADER = /^(accept|content-type|authorization|host|content-length|transfer-encoding|connection)$/i;
const SEPARATORS = new Map<unknown, string>([
  ['spaceDelimited', ' '],
  ['pipeDelimited', '|'],
]);

interface RequestParameters {
  path: string;
  query: HttpFields;
  headers: Record<string, string>;
}

/** `fixed` lists the headers and query fields that authentication fills in. They do not become arguments. */
export function addParameters(
  { path, definition, pathItem }: ApiOperation,
  fixed: string[],
  args: ToolArguments,
): RequestParameters {
  const all = [...listOf(pathItem.parameters), ...listOf(definition.parameters)].map(dereferenced);
  // The operation's parameters come last, so they override those of the path item.
  const declared = new Map(all.map((one) => [`${keywordOf(one.in)} ${stringOf(one.name)}`, one]));
  const result: RequestParameters = { path: fillPath(path, declared, args), query: {}, headers: {} };

  for (const parameter of declared.values()) {
    const input = inputOf(parameter);
    const { name, location } = input;
    if (location === 'path' || fixed.includes(`${location} ${name}`.toLowerCase())) continue;
    if (location === 'header' && RESERVED_HEADER.test(name)) continue;
    args.ifSupported(input, () => {
      if (location === 'query') Object.assign(result.query, addFields(input, parameter, args));
      else if (location === 'header' && HEADER_NAME.test(name)) result.headers[name] = args.add(unnested(input));
      else throw new UnsupportedFeature(`${quote(name)} cannot be sent "in": ${quote(location)}`);
    });
  }
  return result;
}

function inputOf({ name, in: location, schema, content, required, description }: JsonObject): RequestInput {
  const asText = { type: 'string', description: `Written as ${Object.keys(content ?? {}).join(' or ')}.` };
  return {
    name: stringOf(name),
    location: keywordOf(location),
    schema: content ? asText : schema === undefined ? { type: 'string' } : schema,
    required: required === true,
    description,
  };
}

function fillPath(path: string, declared: Map<string, JsonObject>, args: ToolArguments): string {
  // Appended to the base URL, a path without a leading slash could change the host.
  if (!path.startsWith('/')) throw new UnsupportedFeature('its path does not begin with a slash');
  const placeholders = new Map<string, string>();
  // Some documents tell two operations on one path apart by a fragment, which is never sent.
  return path.replace(/#.*/s, '').replace(/\{([^{}]+)\}|[{}]/g, (brace, name?: string) => {
    if (name === undefined) return encodeURIComponent(brace);
    const parameter = declared.get(`path ${name}`) ?? { name, in: 'path' };
    if ((parameter.style ?? 'simple') !== 'simple') {
      throw new UnsupportedFeature(`${quote(name)} has the style ${quote(stringOf(parameter.style))}`);
    }
    if (!placeholders.has(name)) placeholders.set(name, args.add(unnested({ ...inputOf(parameter), required: true })));
    return placeholders.get(name)!;
  });
}

function unnested(input: RequestInput): RequestInput {
  if (typesOf(mergeAllOf(input.schema)).join() !== 'object') return input;
  throw new UnsupportedFeature(`${quote(input.name)} is an object in a ${input.location}`);
}

/** The fields of a query or a form that carry `input`, in the style that the document gives for it. */
export function addFields(
  input: RequestInput,
  { style = 'form', explode }: JsonObject,
  args: ToolArguments,
): HttpFields {
  const { name } = input;
  const schema = mergeAllOf(input.schema);
  const choices = withChoices(schema);
  const types = choices.flatMap(typesOf);
  if (style === 'deepObject') {
    // OpenAPI does not define arrays in this style. APIs that use them expect name[]=a, or name[0][key]=a for objects.
    const isPlainList = types.includes('array') && !choices.some(({ items }) => items && mayBeObject(items));
    return { [isPlainList && !name.endsWith('[]') ? `${name}[]` : name]: args.add(input) };
  }
  const repeats = explode ?? style === 'form';
  if (types.includes('array') && !repeats)
    return { [name]: { join: args.add(input), with: SEPARATORS.get(style) ?? ',' } };
  if (types.join() !== 'object') return { [name]: args.add(input) };

  const members = membersOf(schema);
  if (!repeats || members.length === 0)
    throw new UnsupportedFeature(`${quote(name)} is an object in a style that cannot be sent`);
  return Object.fromEntries(
    members.map((member) => [
      member.name,
      args.add({ ...member, location: input.location, required: input.required && member.required }),
    ]),
  );
}

function withChoices(schema: JsonObject): JsonObject[] {
  return [schema, ...choicesOf(schema).map((choice) => mergeAllOf(choice))];
}

function mayBeObject(schema: unknown): boolean {
  return withChoices(mergeAllOf(schema)).flatMap(typesOf).includes('object');
}
