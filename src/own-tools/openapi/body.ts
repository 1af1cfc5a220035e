import type { JsonObject } from '../../core/json.js';
import type { HttpFields, HttpSpec } from '../bindings/keys.js';
import { literal } from '../placeholders.js';
import type { ToolArguments } from './arguments.js';
import { dereferenced, objectOf, UnsupportedFeature } from './document.js';
import type { ApiOperation } from './operations.js';
import { addFields } from './parameters.js';
import { choicesOf, membersOf, mergeAllOf } from './schemas.js';

/** The media types that can be sent, best first. */
const KINDS = [
  ['json', /^application\/json\b(?!-)/i],
  ['json', /\+json\b|^(\*|application)\/\*$/i],
  ['form', /^application\/x-www-form-urlencoded/i],
  ['body', /^text\/|[/+](xml|yaml|x-ndjson|graphql)\b/i],
] as const;

type Body = Pick<HttpSpec, 'json' | 'form' | 'body' | 'headers'>;

export function addBody({ method, definition }: ApiOperation, args: ToolArguments): Body {
  const { content, required, description } = dereferenced(definition.requestBody);
  const types = Object.keys(objectOf(content));
  if (types.length === 0) return {};
  if (method === 'GET' || method === 'HEAD') {
    if (required === true) throw new UnsupportedFeature(`it needs a body with ${method}`);
    return {};
  }
  const [best] = KINDS.flatMap(([kind, pattern]) =>
    types.filter((type) => pattern.test(type)).map((type) => ({ kind, type })),
  );
  if (!best) throw new UnsupportedFeature(`its body is ${types.join(' or ')}`);

  const { kind, type } = best;
  const media = objectOf(objectOf(content)[type]);
  const isImplied = kind === 'form' || type.includes('*') || type === 'application/json';
  const headers = isImplied ? {} : { headers: { 'Content-Type': literal(type) } };
  const whole = { name: 'body', location: 'body', required: required === true, description, inJson: kind === 'json' };
  if (kind === 'body') {
    const schema = { type: 'string', description: `Written as ${type}.` };
    return { ...headers, body: args.add({ ...whole, schema, required: true }) };
  }

  const schema = mergeAllOf(media.schema);
  if (!hasFixedMembers(schema)) return { ...headers, [kind]: args.add({ ...whole, schema: media.schema }) };
  const members = membersOf(schema).map((member) => ({ ...member, location: 'body', inJson: whole.inJson }));
  if (kind === 'json') return { ...headers, json: Object.fromEntries(members.map((one) => [one.name, args.add(one)])) };
  const styleOf = (name: string): JsonObject => objectOf(objectOf(media.encoding)[name]);
  const form: HttpFields = {};
  for (const one of members) args.ifSupported(one, () => Object.assign(form, addFields(one, styleOf(one.name), args)));
  return { form };
}

/** If so, each member becomes its own argument, which models fill in better than one nested object. */
function hasFixedMembers(schema: JsonObject): boolean {
  const members = objectOf(schema.properties);
  const addsMembers = (choice: unknown): boolean =>
    Object.keys(objectOf(mergeAllOf(choice).properties)).some((name) => !Object.hasOwn(members, name));
  if (schema.additionalProperties || schema.patternProperties || choicesOf(schema).some(addsMembers)) return false;
  return Object.keys(members).length > 0 || schema.additionalProperties === false;
}
