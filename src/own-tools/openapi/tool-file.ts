import type { JsonObject } from '../../core/json.js';
import type { HttpSpec } from '../bindings/http/http.js';
import { EDITOR_FOLDER } from '../starters.js';
import { baseUrlOf, credentialsOf, type Api } from './access.js';
import { Arguments } from './arguments.js';
import { addBody } from './body.js';
import { objectOf, Unsupported } from './document.js';
import type { Operation } from './operations.js';
import { addParameters } from './parameters.js';
import { prose, sentences } from './text.js';

const EFFECTS: Record<string, string> = {
  GET: 'read',
  HEAD: 'read',
  OPTIONS: 'read',
  POST: 'write',
  PUT: 'write',
  PATCH: 'write',
  DELETE: 'destructive',
};

export interface Imported {
  name: string;
  /** The tool file. */
  text: string;
  http: HttpSpec;
  leftOut: string[];
}

/** Throws `Unsupported` for an operation that no tool file can describe. */
export function toolFile(operation: Operation, api: Api): Imported {
  const { name, method, own } = operation;
  const effect = EFFECTS[method];
  if (!effect) throw new Unsupported(`${method} is not supported`);
  const credentials = credentialsOf(operation, api);
  const fixedHeaders = { ...credentials.headers, ...api.headers };
  const fixed = [
    ...Object.keys(fixedHeaders).map((key) => `header ${key}`.toLowerCase()),
    ...Object.keys(credentials.query ?? {}).map((key) => `query ${key}`.toLowerCase()),
  ];

  const args = new Arguments();
  const { path, ...parameters } = addParameters(operation, fixed, args);
  const { headers: bodyHeaders, ...body } = addBody(operation, args);
  const http: HttpSpec = {
    method,
    url: baseUrlOf(operation, api) + path,
    headers: unlessEmpty({ ...acceptOf(own), ...bodyHeaders, ...parameters.headers, ...fixedHeaders }),
    basicAuth: credentials.basicAuth,
    query: unlessEmpty({ ...parameters.query, ...credentials.query }),
    ...body,
  };
  args.keepThoseIn(http);

  const [summary, details] = [prose(own.summary, 200), prose(own.description, 600)];
  const file = {
    $schema: `./${EDITOR_FOLDER}/tool.json`,
    description: sentences(details.startsWith(summary) ? '' : summary, details) || `${method} ${operation.path}`,
    ...args.schema,
    'x-tool': { effect, http },
  };
  return { name, text: `${JSON.stringify(file, null, 2)}\n`, http, leftOut: args.leftOut };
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
