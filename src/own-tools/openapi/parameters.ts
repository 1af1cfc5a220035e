import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/text.js';
import type { HttpFields } from '../bindings/keys.js';
import type { RequestInput, ToolArguments } from './arguments.js';
import { dereferenced, keywordOf, listOf, stringOf, UnsupportedFeature } from './document.js';
import type { ApiOperation } from './operations.js';
import { choicesOf, membersOf, mergeAllOf, typesOf } from './merge.js';

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** OpenAPI says to ignore the first two as parameters, and the rest belong to the connection. */
const RESERVED_HEADER = /^(accept|content-type|host|content-length|transfer-encoding|connection)$/i;
/** OpenAPI's keyword, and Azure's for a value that spans several segments of a path. */
const RESERVED_KEYS = ['allowReserved', 'x-ms-skip-url-encoding'];
const SEPARATORS = new Map<unknown, string>([
  ['spaceDelimited', ' '],
  ['pipeDelimited', '|'],
  ['tsv', '\t'],
]);

interface RequestParameters {
  path: string;
  query: HttpFields;
  headers: Record<string, string>;
}

export function addParameters({ path, definition, pathItem }: ApiOperation, args: ToolArguments): RequestParameters {
  const all = [...listOf(pathItem.parameters), ...listOf(definition.parameters)].map(dereferenced);
  // The operation's parameters come last, so they override those of the path item.
  const declared = new Map(all.map((one) => [`${keywordOf(one.in)} ${stringOf(one.name)}`, one]));
  const result: RequestParameters = { path: fillPath(path, declared, args), query: {}, headers: {} };

  const siblings = all.map(({ name }) => stringOf(name));
  for (const parameter of declared.values()) {
    const input = { ...inputOf(parameter), siblings };
    const { name, location } = input;
    if (location === 'path' || (location === 'header' && RESERVED_HEADER.test(name))) continue;
    const isHeader = location === 'header' && HEADER_NAME.test(name);
    if ((isHeader || location === 'query') && args.fillPreset(input, isHeader ? result.headers : result.query))
      continue;
    args.ifSupported(input, () => {
      if (location === 'query') Object.assign(result.query, addFields(input, parameter, args));
      else if (isHeader) result.headers[name] = args.add(simple(input, parameter));
      else throw new UnsupportedFeature(`${quote(name)} cannot be sent "in": ${quote(location)}`);
    });
  }
  return result;
}

function inputOf(parameter: JsonObject): RequestInput {
  const { name, in: location, schema, content, required, description } = parameter;
  const asText = { type: 'string', description: `Written as ${Object.keys(content ?? {}).join(' or ')}.` };
  return {
    name: stringOf(name),
    location: keywordOf(location),
    schema: content ? asText : schema === undefined ? { type: 'string' } : schema,
    required: required === true,
    description,
    allowReserved: keywordOf(location) !== 'header' && RESERVED_KEYS.some((key) => parameter[key] === true),
  };
}

function fillPath(path: string, declared: Map<string, JsonObject>, args: ToolArguments): string {
  // Appended to the base URL, a path without a leading slash could change the host.
  if (!path.startsWith('/')) throw new UnsupportedFeature('its path does not begin with a slash');
  const placeholders = new Map<string, string>();
  // Some documents tell two operations on one path apart by a fragment, which is never sent.
  return path.replace(/#.*/s, '').replace(/\{([^{}]+)\}|[{}]/g, (brace, written?: string) => {
    if (written === undefined) return encodeURIComponent(brace);
    // Google's {+name} and AWS's {name+} span several segments.
    const bare = written.replace(/^\+|\+$/g, '');
    const name = declared.has(`path ${written}`) ? written : bare;
    const parameter = {
      name,
      in: 'path',
      ...declared.get(`path ${name}`),
      ...(bare !== written && { allowReserved: true }),
    };
    const input = simple({ ...inputOf(parameter), required: true }, parameter);
    if (!placeholders.has(name)) placeholders.set(name, args.presetOf(input) ?? args.add(input));
    return placeholders.get(name)!;
  });
}

/** Checks that `input` can be sent in a path or a header: as a value, or as a comma-separated list. */
function simple(input: RequestInput, { style = 'simple' }: JsonObject): RequestInput {
  // Documents often give a header the style of a query, which means the same there.
  if (style !== 'simple' && !(style === 'form' && input.location === 'header')) {
    throw new UnsupportedFeature(`${quote(input.name)} has the style ${quote(stringOf(style))}`);
  }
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
      args.add({
        ...member,
        location: input.location,
        allowReserved: input.allowReserved,
        required: input.required && member.required,
      }),
    ]),
  );
}

function withChoices(schema: JsonObject): JsonObject[] {
  return [schema, ...choicesOf(schema).map((choice) => mergeAllOf(choice))];
}

export function mayBeObject(schema: unknown): boolean {
  return withChoices(mergeAllOf(schema)).flatMap(typesOf).includes('object');
}
