import { ToolError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { didYouMean, quote } from '../../core/text.js';
import { checkName } from '../loading/lint.js';
import { schemaFileName } from '../loading/scan.js';
import { listOf, objectOf, stringOf } from './document.js';
import { shortHash, snakeCase } from './text.js';

const METHOD = /^(get|put|post|delete|options|head|patch|trace)$/;

export interface ApiOperation {
  /** The tool's name. */
  name: string;
  /** In upper case. */
  method: string;
  path: string;
  /** The Operation Object, and the Path Item Object that holds it. */
  definition: JsonObject;
  pathItem: JsonObject;
}

/** Names are assigned across the whole document, so that they do not depend on which operations are imported. */
export function operationsOf(document: JsonObject, prefix: string, reservedNames: string[]): ApiOperation[] {
  const taken = new Set(reservedNames);
  const paths = Object.entries(objectOf(document.paths)).filter(([path]) => !path.startsWith('x-'));
  return paths.flatMap(([path, item]) =>
    Object.entries(objectOf(item))
      .filter(([key]) => METHOD.test(key))
      .map(([key, value]) => {
        const [method, definition] = [key.toUpperCase(), objectOf(value)];
        let name = snakeCase(`${prefix} ${snakeCase(stringOf(definition.operationId)) || `${key} ${path}`}`);
        if (taken.has(name) || checkName(name).length > 0 || !isFileName(name)) {
          name = `${shortened(name)}_${shortHash(`${method} ${path}`)}`;
        }
        taken.add(name);
        return { name, method, path, definition, pathItem: objectOf(item) };
      }),
  );
}

/** Long names differ most at their ends, as in `…_for_org` and `…_for_repo`. */
function shortened(name: string): string {
  if (name.length <= 45) return name;
  return `${name.slice(0, 28).replace(/_[^_]*$/, '')}_${name.slice(-16).replace(/^[^_]*_/, '')}`;
}

function isFileName(name: string): boolean {
  return schemaFileName(`${name}.json`) !== undefined && !/^(con|prn|aux|nul|(com|lpt)\d)$/.test(name);
}

export function tagsOf({ definition }: ApiOperation): string[] {
  return listOf(definition.tags).map(stringOf);
}

export function withTags(operations: ApiOperation[], tags: string[]): ApiOperation[] {
  return tags.flatMap((tag) => select('tag', tag, operations, tagsOf));
}

/** Those whose operationId or tool name is among `names`. */
export function withNames(operations: ApiOperation[], names: string[]): ApiOperation[] {
  return names.flatMap((name) =>
    select('name', name, operations, (one) => [one.name, stringOf(one.definition.operationId)]),
  );
}

/** `wanted` may be in any letter case, and a `*` in it stands for any text. */
function select(
  what: string,
  wanted: string,
  all: ApiOperation[],
  keysOf: (one: ApiOperation) => string[],
): ApiOperation[] {
  const pattern = new RegExp(`^${wanted.replace(/[$()+.?[\\\]^{|}]/g, '\\$&').replace(/\*+/g, '.*')}$`, 'i');
  const found = all.filter((one) => keysOf(one).some((key) => pattern.test(key)));
  if (found.length > 0) return found;
  const hint = didYouMean(wanted, all.flatMap(keysOf)) ?? 'See them all with --list.';
  throw new ToolError('not_found', `No operation has the ${what} ${quote(wanted)}.`, hint);
}
