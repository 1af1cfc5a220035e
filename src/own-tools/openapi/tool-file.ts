import type { JsonObject } from '../../core/json.js';
import type { HttpSpec } from '../bindings/keys.js';
import { SUPPORT_FOLDER } from '../starters.js';
import { baseUrlOf, credentialsOf, type ApiOptions } from './access.js';
import { ToolArguments } from './arguments.js';
import { addBody } from './body.js';
import { objectOf, UnsupportedFeature } from './document.js';
import type { ApiOperation } from './operations.js';
import { addParameters } from './parameters.js';
import { joinSentences, plainText } from './text.js';

const EFFECTS: Record<string, string> = {
  GET: 'read',
  HEAD: 'read',
  OPTIONS: 'read',
  POST: 'write',
  PUT: 'write',
  PATCH: 'write',
  DELETE: 'destructive',
};

export interface ImportedTool {
  name: string;
  /** The tool file. */
  text: string;
  http: HttpSpec;
  leftOut: string[];
}

/** Throws `UnsupportedFeature` for an operation that no tool file can describe. */
export function toolFile(operation: ApiOperation, api: ApiOptions): ImportedTool {
  const { name, method, definition } = operation;
  const effect = EFFECTS[method];
  if (!effect) throw new UnsupportedFeature(`${method} is not supported`);
  const credentials = credentialsOf(operation, api);
  const fixedHeaders = { ...credentials.headers, ...api.headers };
  const fixed = [
    ...Object.keys(fixedHeaders).map((key) => `header ${key}`.toLowerCase()),
    ...Object.keys(credentials.query ?? {}).map((key) => `query ${key}`.toLowerCase()),
  ];

  const args = new ToolArguments();
  const { path, ...parameters } = addParameters(operation, fixed, args);
  const { headers: bodyHeaders, ...body } = addBody(operation, args);
  const http: HttpSpec = {
    method,
    url: baseUrlOf(operation, api) + path,
    headers: unlessEmpty({ ...acceptOf(definition), ...bodyHeaders, ...parameters.headers, ...fixedHeaders }),
    basicAuth: credentials.basicAuth,
    query: unlessEmpty({ ...parameters.query, ...credentials.query }),
    ...body,
  };
  args.dropUnused(http);

  const [summary, details] = [plainText(definition.summary, 200), plainText(definition.description, 600)];
  const file = {
    $schema: `./${SUPPORT_FOLDER}/tool.json`,
    description: joinSentences(details.startsWith(summary) ? '' : summary, details) || `${method} ${operation.path}`,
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
