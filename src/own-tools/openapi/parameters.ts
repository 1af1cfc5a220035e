import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/text.js';
import type { Fields } from '../bindings/http/http.js';
import type { Arguments, Input } from './arguments.js';
import { followed, listOf, textOf, Unsupported, wordOf } from './document.js';
import type { Operation } from './operations.js';
import { choicesOf, membersOf, merged, typesOf } from './schemas.js';

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** OpenAPI says to ignore the first three as parameters, and the rest belong to the connection. */
const NOT_FOR_CALLERS = /^(accept|content-type|authorization|host|content-length|transfer-encoding|connection)$/i;
const SEPARATORS = new Map<unknown, string>([
  ['spaceDelimited', ' '],
  ['pipeDelimited', '|'],
]);

export interface Parameters {
  path: string;
  query: Fields;
  headers: Record<string, string>;
}

/** `fixed` holds the headers and query fields that authentication fills, which are no business of a caller's. */
export function addParameters({ path, own, shared }: Operation, fixed: string[], args: Arguments): Parameters {
  const all = [...listOf(shared.parameters), ...listOf(own.parameters)].map(followed);
  // The operation's own come last, and so take the place of its path's.
  const declared = new Map(all.map((one) => [`${wordOf(one.in)} ${textOf(one.name)}`, one]));
  const result: Parameters = { path: fillPath(path, declared, args), query: {}, headers: {} };

  for (const parameter of declared.values()) {
    const input = inputOf(parameter);
    const { name, place } = input;
    if (place === 'path' || fixed.includes(`${place} ${name}`.toLowerCase())) continue;
    if (place === 'header' && NOT_FOR_CALLERS.test(name)) continue;
    args.ifSupported(input, () => {
      if (place === 'query') Object.assign(result.query, fieldsOf(input, parameter, args));
      else if (place === 'header' && HEADER_NAME.test(name)) result.headers[name] = args.add(unnested(input));
      else throw new Unsupported(`${quote(name)} cannot be sent "in": ${quote(place)}`);
    });
  }
  return result;
}

function inputOf({ name, in: place, schema, content, required, description }: JsonObject): Input {
  const asText = { type: 'string', description: `Written as ${Object.keys(content ?? {}).join(' or ')}.` };
  return {
    name: textOf(name),
    place: wordOf(place),
    schema: content ? asText : schema === undefined ? { type: 'string' } : schema,
    required: required === true,
    description,
  };
}

function fillPath(path: string, declared: Map<string, JsonObject>, args: Arguments): string {
  // Joined to a host, anything else could change it.
  if (!path.startsWith('/')) throw new Unsupported('its path does not begin with a slash');
  const placeholders = new Map<string, string>();
  // Some documents tell two operations on one path apart by a fragment, which is never sent.
  return path.replace(/#.*/s, '').replace(/\{([^{}]+)\}|[{}]/g, (brace, name?: string) => {
    if (name === undefined) return encodeURIComponent(brace);
    const parameter = declared.get(`path ${name}`) ?? { name, in: 'path' };
    if ((parameter.style ?? 'simple') !== 'simple') {
      throw new Unsupported(`${quote(name)} has the style ${quote(textOf(parameter.style))}`);
    }
    if (!placeholders.has(name)) placeholders.set(name, args.add(unnested({ ...inputOf(parameter), required: true })));
    return placeholders.get(name)!;
  });
}

function unnested(input: Input): Input {
  if (typesOf(merged(input.schema)).join() !== 'object') return input;
  throw new Unsupported(`${quote(input.name)} is an object in a ${input.place}`);
}

/** The fields of a query or a form that carry `input`, in the style that the document gives for it. */
export function fieldsOf(input: Input, { style = 'form', explode }: JsonObject, args: Arguments): Fields {
  const { name } = input;
  const schema = merged(input.schema);
  const choices = withChoices(schema);
  const types = choices.flatMap(typesOf);
  if (style === 'deepObject') {
    // OpenAPI leaves lists in this style open. The APIs that have them read name[]=a, and name[0][key]=a for objects.
    const isPlainList = types.includes('array') && !choices.some(({ items }) => items && mayBeObject(items));
    return { [isPlainList && !name.endsWith('[]') ? `${name}[]` : name]: args.add(input) };
  }
  const repeats = explode ?? style === 'form';
  if (types.includes('array') && !repeats)
    return { [name]: { join: args.add(input), with: SEPARATORS.get(style) ?? ',' } };
  if (types.join() !== 'object') return { [name]: args.add(input) };

  const members = membersOf(schema);
  if (!repeats || members.length === 0)
    throw new Unsupported(`${quote(name)} is an object in a style that cannot be sent`);
  return Object.fromEntries(
    members.map((member) => [
      member.name,
      args.add({ ...member, place: input.place, required: input.required && member.required }),
    ]),
  );
}

function withChoices(schema: JsonObject): JsonObject[] {
  return [schema, ...choicesOf(schema).map((choice) => merged(choice))];
}

function mayBeObject(schema: unknown): boolean {
  return withChoices(merged(schema)).flatMap(typesOf).includes('object');
}
