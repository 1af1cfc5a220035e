import { findStrings, type JsonObject } from '../../core/json.js';
import type { Effect } from '../../core/operation.js';
import type { Schema } from '../../core/schema.js';
import { variablesIn } from '../../core/variables.js';
import type { HttpSpec } from '../bindings/keys.js';
import { SUPPORT_FOLDER } from '../starters.js';
import { credentialsOf, presetOf, variable, type ApiOptions } from './access.js';
import { ToolArguments, type RequestInput } from './arguments.js';
import { addBody } from './body.js';
import { objectOf, stringOf, UnsupportedFeature } from './document.js';
import type { ApiOperation } from './operations.js';
import { addParameters } from './parameters.js';
import { isBinary } from './merge.js';
import { baseUrlOf } from './servers.js';
import { joinSentences, plainText } from './text.js';

const JSON_TYPE = /[/+]json\b|^\*\/\*$/i;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|x-ndjson|jwt|javascript|x-www-form-urlencoded)\b|^\*\/\*$/i;

const FIELDS: Schema = {
  type: 'array',
  items: { type: 'string' },
  description: 'Keep only these of the reply, as in a/b.',
};
const SAVE_TO: Schema = { type: 'string', 'x-path': 'write', description: 'The local file to save the reply to.' };

export interface ImportedTool {
  name: string;
  file: Schema & { 'x-tool': { effect: Effect; http?: HttpSpec; module?: string; mask?: Record<string, boolean> } };
  /** All that the document says of the operation. */
  documentation: string;
  /** What each argument stands for in the document. */
  inputs: Map<string, RequestInput>;
  leftOut: string[];
  /** Whether an argument's schema was too large to give in full. */
  isCut: boolean;
}

/**
 * The tool for an operation, and a second one if it is a download: saving a file is a write, which would cost the first
 * its place under --read-only. Throws `UnsupportedFeature` for an operation that no tool file can describe.
 */
export function toolsFor(operation: ApiOperation, api: ApiOptions): ImportedTool[] {
  if (operation.method === 'TRACE') throw new UnsupportedFeature('TRACE is not supported');
  const isDownload = repliesOf(operation.definition).some(
    ([type, schema]) =>
      isBinary(schema) || (!TEXT_TYPE.test(type) && !schema.properties && !schema.items && !schema.allOf),
  );
  if (operation.method !== 'GET') return [toolFor(operation, api, isDownload && operation.method !== 'HEAD')];
  const saver = isDownload ? [toolFor({ ...operation, name: operation.downloadName }, api, true)] : [];
  return [toolFor(operation, api, false), ...saver];
}

function toolFor(operation: ApiOperation, api: ApiOptions, saves: boolean): ImportedTool {
  const { name, method, definition } = operation;
  const credentials = credentialsOf(operation, api);
  const fixedHeaders = { ...credentials.headers, ...api.headers };
  const preset: ToolArguments['presetOf'] = (input) =>
    presetOf(input, operation, { ...credentials, headers: fixedHeaders }, api);
  // A first pass finds the API's own names, so that no cleaned name takes one that comes later.
  const draft = new ToolArguments(preset);
  addParameters(operation, draft);
  addBody(operation, draft);
  const args = new ToolArguments(preset, draft.apiNames);
  const { path, ...parameters } = addParameters(operation, args);
  const { headers: bodyHeaders, ...body } = addBody(operation, args);
  const onlySaves = saves && method === 'GET';
  const base = baseUrlOf(operation, api);
  const http: HttpSpec = {
    method,
    url: variable(api, base.ending, base.fallback) + base.offset + path,
    headers: unlessEmpty({
      ...(!onlySaves && acceptOf(definition)),
      ...bodyHeaders,
      ...parameters.headers,
      ...fixedHeaders,
    }),
    basicAuth: credentials.basicAuth,
    oauth2: credentials.oauth2,
    query: unlessEmpty({ ...parameters.query, ...credentials.query }),
    ...body,
    saveTo: saves ? args.addOwn('save_to', 'reply', SAVE_TO, onlySaves) : undefined,
    fields: !onlySaves && hasFields(operation) ? args.addOwn('fields', 'reply', FIELDS) : undefined,
  };
  args.dropUnused(http);
  const allowReserved = [...args.inputs].flatMap(([argument, input]) => (input.allowReserved ? argument : []));
  if (allowReserved.length > 0) http.allowReserved = allowReserved;
  // A key in the query is recognised as a secret only beside the main base URL's variable.
  const keys = base.ending === 'BASE_URL' ? [] : findStrings(http.query, []).flatMap(([text]) => variablesIn(text));

  const [summary, details] = [plainText(definition.summary, 200), plainText(definition.description, 600)];
  const description =
    joinSentences(details.startsWith(summary) ? '' : summary, details) || `${method} ${operation.path}`;
  // No document says whether a POST, PUT or PATCH can be undone, and a download may replace a file.
  const effect: Effect = /^(GET|HEAD|OPTIONS)$/.test(method) && !saves ? 'read' : 'destructive';
  return {
    name,
    file: {
      $schema: `./${SUPPORT_FOLDER}/tool.json`,
      description: onlySaves ? `Save to a file: ${description}` : description,
      ...args.schema,
      'x-tool': { effect, http, mask: unlessEmpty(Object.fromEntries(keys.map((key) => [key, true]))) },
    },
    documentation: joinSentences(`${method} ${operation.path}`, summary, stringOf(definition.description)),
    inputs: args.inputs,
    leftOut: args.leftOut,
    isCut: args.isCut,
  };
}

/** The media types of the successful replies, with their schemas. */
function repliesOf({ responses }: JsonObject): [type: string, schema: JsonObject][] {
  return Object.entries(objectOf(responses))
    .filter(([status]) => status.startsWith('2'))
    .flatMap(([, response]) => Object.entries(objectOf(objectOf(response).content)))
    .map(([type, media]) => [type, objectOf(objectOf(media).schema)]);
}

/** Whether the reply may be large JSON. That of a PUT, PATCH or DELETE is one item at most, but a POST may search. */
function hasFields({ method, definition }: ApiOperation): boolean {
  const replies = repliesOf(definition);
  if (replies.length === 0) return method === 'GET' && !('204' in objectOf(definition.responses));
  return /^(GET|POST)$/.test(method) && replies.some(([type, schema]) => JSON_TYPE.test(type) && !isBinary(schema));
}

/** An API that can answer in several forms is asked for JSON. */
function acceptOf({ responses }: JsonObject): Record<string, string> {
  const types = Object.values(objectOf(responses)).map((response) => Object.keys(objectOf(objectOf(response).content)));
  return types.some((some) => some.length > 1 && some.includes('application/json'))
    ? { Accept: 'application/json' }
    : {};
}

function unlessEmpty<T extends object>(object: T): T | undefined {
  return Object.keys(object).length > 0 ? object : undefined;
}
