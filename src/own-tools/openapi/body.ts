import type { JsonObject } from '../../core/json.js';
import type { HttpFields, HttpParts, HttpSpec } from '../bindings/keys.js';
import { literal } from '../placeholders.js';
import type { RequestInput, ToolArguments } from './arguments.js';
import { dereferenced, objectOf, stringOf, UnsupportedFeature } from './document.js';
import type { ApiOperation } from './operations.js';
import { addFields, mayBeObject } from './parameters.js';
import { choicesOf, isBinary, membersOf, mergeAllOf, typesOf } from './merge.js';
import { joinSentences } from './text.js';
import { addsMembers, unionOf } from './variants.js';

const JSON_PATCH = /^application\/json-patch\+json/i;
const JSON_TYPE = /^[^,]*[/+]json\b/i;
const ONE_TYPE = /^[\w.+-]+\/[\w.+-]+$/;
const MULTIPART = /^multipart\/form-data/i;

/** The media types that can be sent, best first. */
const KINDS = [
  ['json', /^application\/json\b(?!-)/i],
  // Kubernetes' own default. A plain merge patch would replace a whole list of containers.
  ['json', /^application\/strategic-merge-patch\+json/i],
  ['json', /^application\/merge-patch\+json/i],
  ['json', /^(?!application\/json-patch).*\+json\b|^(\*|application)\/\*$/i],
  ['json', JSON_PATCH],
  ['form', /^application\/x-www-form-urlencoded/i],
  ['multipart', MULTIPART],
  ['body', /^text\/|[/+](xml|yaml|x-ndjson|graphql)\b/i],
  ['bodyFile', /^(?!multipart\/)/i],
] as const;

/** RFC 6902. Documents often give a JSON Patch the schema of the resource, or of any object. */
const JSON_PATCH_SCHEMA = {
  type: 'array',
  items: {
    properties: {
      op: { type: 'string', enum: ['add', 'remove', 'replace', 'move', 'copy', 'test'] },
      path: { type: 'string' },
      from: { type: 'string' },
      value: {},
    },
    required: ['op', 'path'],
  },
};

type Body = Pick<HttpSpec, 'json' | 'form' | 'multipart' | 'body' | 'bodyFile' | 'headers' | 'optionalBody'>;

export function addBody({ method, definition }: ApiOperation, args: ToolArguments): Body {
  const { content, required, description } = dereferenced(definition.requestBody);
  const types = Object.keys(objectOf(content));
  if (types.length === 0) return {};
  if (method === 'GET' || method === 'HEAD') {
    if (required === true) throw new UnsupportedFeature(`it needs a body with ${method}`);
    return {};
  }
  const mediaOf = (type: string): JsonObject => objectOf(objectOf(content)[type]);
  const { kind, type } = chooseType(types, mediaOf);
  const whole = { name: 'body', location: 'body', required: required === true, description, inJson: kind === 'json' };
  const labelled = { headers: { 'Content-Type': literal(type) } };
  // Many documents omit `required` from an upload, and one without its content could empty what is stored.
  const upload = { ...whole, required: required !== false };
  const optional = (isOptional: boolean): Body => (isOptional ? { optionalBody: true } : {});
  if (kind === 'body') {
    const schema = {
      type: 'string',
      description: `Written as ${type}${isBase64(mergeAllOf(mediaOf(type).schema)) ? ', in base64' : ''}.`,
    };
    return { ...labelled, body: args.add({ ...upload, schema }), ...optional(!upload.required) };
  }
  if (kind === 'bodyFile') {
    const bodyFile = args.addFile({ ...upload, name: 'file', schema: {} }, types.join(', '));
    // Among several types, the file's name decides.
    return { ...(types.length === 1 && !type.includes('*') && labelled), bodyFile, ...optional(!upload.required) };
  }

  const schemaOf = (one: string): unknown => {
    const { schema } = mediaOf(one);
    return method === 'PATCH' && JSON_PATCH.test(one) && !typesOf(mergeAllOf(schema)).includes('array')
      ? JSON_PATCH_SCHEMA
      : schema;
  };
  // JSON is YAML too, so it will do for Kubernetes' apply-patch+yaml.
  const patchTypes = types.filter((one) => /^application\/[\w-]+-patch\+(json|yaml)$/i.test(one));
  if (method === 'PATCH' && patchTypes.length > 1 && patchTypes.includes(type)) {
    const schemas = [...new Set([type, ...patchTypes].map(schemaOf))];
    const json = args.add({ ...whole, schema: schemas.length > 1 ? { anyOf: schemas } : schemas[0] });
    const hint = patchTypes.some((one) => JSON_PATCH.test(one)) ? ' A list of operations needs json-patch.' : '';
    const choice = { type: 'string', enum: patchTypes, default: type, description: `The kind of patch.${hint}` };
    return { headers: { 'Content-Type': args.addOwn('content_type', 'header', choice) }, json };
  }

  const { schema, isComplete } = unionOf(schemaOf(type));
  const siblings = Object.keys(objectOf(schema.properties));
  const inputsOf = (object: JsonObject): RequestInput[] =>
    membersOf(object).map((one) => ({
      ...one,
      required: one.required && whole.required,
      description: one.required && !whole.required ? 'Required if a body is sent.' : undefined,
      location: 'body',
      inJson: whole.inJson,
      siblings,
    }));
  // Many documents omit `required` from a body that is needed, so an empty one is still sent where it would be valid.
  const optionalFor = (object: JsonObject): Body =>
    optional(required === false || (!whole.required && membersOf(object).some((one) => one.required)));
  const encodingOf = (name: string): JsonObject => objectOf(objectOf(mediaOf(type).encoding)[name]);
  if (kind === 'multipart') {
    const parts = partsSchema(schema, schemaOf(type));
    return { multipart: addParts(inputsOf(parts), encodingOf, args), ...optionalFor(parts) };
  }

  const headers = kind === 'form' || type.includes('*') || type === 'application/json' ? {} : labelled;
  // Models fill in an argument for each member better than one object, but only an object shows JSON's variants.
  if (!isComplete || (kind === 'json' && addsMembers(schemaOf(type)))) {
    const source = kind === 'form' ? withJsonAsText(schema, encodingOf) : schemaOf(type);
    const isLabelled = kind === 'form' || headers === labelled;
    return { ...headers, [kind]: args.add({ ...whole, schema: source }), ...optional(isLabelled && !whole.required) };
  }
  const fields: HttpFields = {};
  for (const input of inputsOf(schema)) {
    if (args.fillPreset(input, fields)) continue;
    if (kind === 'json') fields[input.name] = args.add(input);
    else args.ifSupported(input, () => Object.assign(fields, addFormFields(input, encodingOf(input.name), args)));
  }
  return { ...headers, [kind]: fields, ...optionalFor(schema) };
}

/**
 * Whether a form's field is JSON as a whole, or in each object that it holds, which is OpenAPI's default. A style
 * overrides both. A string is taken to be JSON already.
 */
function jsonFormOf(
  source: unknown,
  { contentType, style, explode, allowReserved }: JsonObject,
): 'json' | 'each' | undefined {
  const schema = mergeAllOf(source);
  if ((style ?? explode ?? allowReserved) !== undefined || typesOf(schema).join() === 'string') return undefined;
  if (JSON_TYPE.test(stringOf(contentType))) return 'json';
  return mayBeObject(schema.items ?? schema) ? 'each' : undefined;
}

function addFormFields(input: RequestInput, encoding: JsonObject, args: ToolArguments): HttpFields {
  const form = jsonFormOf(input.schema, encoding);
  if (!form)
    return addFields({ ...writtenAs(input, encoding), allowReserved: encoding.allowReserved === true }, encoding, args);
  const value = args.add({ ...input, inJson: true });
  return { [input.name]: form === 'json' ? { json: value } : { each: value } };
}

/** A form that is one argument sends objects in bracket notation, so the model writes its JSON fields itself. */
function withJsonAsText(schema: JsonObject, encodingOf: (name: string) => JsonObject): JsonObject {
  const texts = membersOf(schema).flatMap(({ name, schema: member }): [string, JsonObject][] => {
    const [form, { description, items }] = [jsonFormOf(member, encodingOf(name)), mergeAllOf(member)];
    const text = { type: 'string', description: joinSentences('Written as JSON.', stringOf(description)) };
    return form ? [[name, form === 'each' && items ? { items: text } : text]] : [];
  });
  return { ...schema, properties: { ...objectOf(schema.properties), ...Object.fromEntries(texts) } };
}

/** Tells the model the media type of a text that is not plain. */
function writtenAs(input: RequestInput, { contentType }: JsonObject): RequestInput {
  const type = stringOf(contentType);
  if (/^(text\/plain|$)/i.test(type)) return input;
  return { ...input, description: joinSentences(stringOf(input.description), `Written as ${type}.`) };
}

function chooseType(
  types: string[],
  mediaOf: (type: string) => JsonObject,
): { kind: (typeof KINDS)[number][0]; type: string } {
  const schemaOf = (type: string): JsonObject => mergeAllOf(mediaOf(type).schema);
  // Only a multipart body can carry a file beside other fields.
  const upload = types.find(
    (type) => MULTIPART.test(type) && membersOf(unionOf(mediaOf(type).schema).schema).some(isFilePart),
  );
  if (upload) return { kind: 'multipart', type: upload };

  const [best] = KINDS.flatMap(([kind, pattern]) =>
    types.filter((type) => pattern.test(type)).map((type) => ({ kind, type })),
  );
  if (!best) throw new UnsupportedFeature(`its body is ${types.join(' or ')}`);
  const schema = schemaOf(best.type);
  // A file's bytes would go as they are.
  if (best.kind === 'bodyFile' && isBase64(schema)) return { ...best, kind: 'body' };
  // A body of any type, of which the document says nothing more, need not be JSON.
  const isFile = isBinary(schema) || (best.type.includes('*') && Object.keys(schema).join() === 'required');
  return best.kind === 'json' && isFile ? { ...best, kind: 'bodyFile' } : best;
}

/** The format `byte` alone is not enough, as generators give it to any array of bytes. */
function isBase64({ format, contentEncoding, description }: JsonObject): boolean {
  return [format, contentEncoding].includes('base64') || (format === 'byte' && /base ?64/i.test(stringOf(description)));
}

/** Some documents, such as Stripe's, give the part "file" as a plain string. */
function isFilePart({ name, schema }: Pick<RequestInput, 'name' | 'schema'>): boolean {
  const { type, format } = mergeAllOf(schema);
  return holdsFiles(schema) || (name === 'file' && type === 'string' && format === undefined);
}

function holdsFiles(source: unknown): boolean {
  const schema = mergeAllOf(source);
  return [schema, ...choicesOf(schema).map((choice) => mergeAllOf(choice))].some(
    (one) => isBinary(one) || isBinary(mergeAllOf(one.items)),
  );
}

/** An object with a member for each part that the body may have. */
function partsSchema(union: JsonObject, source: unknown): JsonObject {
  if (membersOf(union).length > 0) return union;
  // Documents such as Jira's describe only the file, which by convention is the part "file".
  if (holdsFiles(source)) return { properties: { file: source }, required: ['file'] };
  throw new UnsupportedFeature('its multipart body does not name its parts');
}

function addParts(inputs: RequestInput[], encodingOf: (name: string) => JsonObject, args: ToolArguments): HttpParts {
  const parts: HttpParts = {};
  // Files go last, since a server that streams them must have read the other parts by then.
  for (const input of inputs.filter((one) => !isFilePart(one))) {
    if (args.fillPreset(input, parts)) continue;
    const encoding = encodingOf(input.name);
    const { explode, style } = encoding;
    const type = stringOf(encoding.contentType).split(/[,;]/, 1)[0]!.trim();
    const form = jsonFormOf(input.schema, encoding);
    const schema = mergeAllOf(input.schema);
    const isList = typesOf(schema).includes('array');
    if (style === 'deepObject' && membersOf(schema).length > 0) {
      for (const member of membersOf(schema)) {
        const name = `${input.name}[${member.name}]`;
        parts[name] = args.add({ ...member, name, location: 'body', required: input.required && member.required });
      }
    } else if (isList && explode === false && (style ?? 'form') === 'form') {
      const description = joinSentences(stringOf(input.description), stringOf(schema.description));
      parts[input.name] = args.add({ ...input, description, schema: { type: 'string', format: 'comma-separated' } });
    } else if (form === 'json') {
      parts[input.name] = { json: args.add({ ...input, inJson: true }), type: literal(type) };
    } else if (style === undefined && ONE_TYPE.test(type) && type !== 'text/plain') {
      // Only JSON can be made from an object, so the model writes any other type itself.
      const text =
        form && !JSON_TYPE.test(type)
          ? { ...input, schema: { type: 'string', description: schema.description } }
          : input;
      parts[input.name] = { text: args.add(writtenAs(text, encoding)), type };
    } else {
      const name = isList && style === 'deepObject' ? `${input.name}[]` : input.name;
      parts[name] = args.add({ ...input, inJson: form !== undefined });
    }
  }
  for (const input of inputs.filter(isFilePart)) {
    const type = stringOf(encodingOf(input.name).contentType);
    parts[input.name] = { file: args.addFile(input, type), ...(ONE_TYPE.test(type) && { type }) };
  }
  return parts;
}
