import { upgradeFromTwoToThree } from '@scalar/openapi-upgrader/2.0-to-3.0';
import { messageOf } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { dereferenced, listOf, objectOf, stringOf, UnsupportedFeature } from './document.js';

/**
 * Converts a Swagger 2.0 document, whose `$ref`s are already replaced, to OpenAPI 3.0. Each operation is converted on
 * its own, so that a malformed one costs only itself.
 */
export function upgradeSwagger(document: JsonObject): JsonObject {
  const { info, host, basePath, schemes, consumes, produces, security, securityDefinitions, definitions } = document;
  // The first scheme is often http, which would send credentials in the clear.
  const isHttpOnly = listOf(schemes).includes('http') && !listOf(schemes).includes('https');
  const origin = stringOf(host).replace(/^(?!$|https?:\/\/)/, isHttpOnly ? 'http://' : 'https://');
  const url = `${origin}/${stringOf(basePath).replace(/^\/+/, '')}`;
  const servers = host || basePath ? [{ url: basePath ? url : origin }] : undefined;
  const { components } = upgrade({ securityDefinitions });

  const upgradeOperation = (operation: JsonObject, shared: unknown): JsonObject => {
    try {
      const all = [...listOf(shared), ...listOf(operation.parameters)].map(dereferenced);
      const parameters = [...new Map(all.map((one) => [keyOf(one), withListStyle(one)])).values()];
      const responses = Object.fromEntries(
        Object.entries(objectOf(operation.responses)).filter(([, one]) => isObject(one)),
      );
      const { paths } = upgrade({
        consumes: typesIn(operation.consumes) ?? typesIn(consumes) ?? defaultBodyType(parameters),
        produces: typesIn(operation.produces) ?? typesIn(produces),
        paths: { '/': { post: { parameters, responses } } },
      });
      const upgraded = objectOf(objectOf(objectOf(paths)['/']).post);
      // The converter does not make a form required for the sake of its fields.
      if (parameters.some((one) => one.in === 'formData' && one.required === true))
        objectOf(upgraded.requestBody).required = true;
      return { ...operation, parameters: [], ...upgraded };
    } catch (error) {
      const reason =
        error instanceof UnsupportedFeature ? error : new UnsupportedFeature(`it is malformed: ${messageOf(error)}`);
      return { ...operation, parameters: [reason] };
    }
  };
  const paths = mapValues(document.paths, ({ parameters, ...operations }) =>
    mapValues(operations, (operation) => upgradeOperation(operation, parameters)),
  );
  // A discriminator's mapping may point into `definitions`.
  return { info, servers, security, paths, definitions, components: { ...objectOf(components), schemas: definitions } };
}

/** The converter cannot walk cycles, so it sees a number in place of each schema, and no extension or example. */
function upgrade(part: JsonObject): JsonObject {
  const schemas: unknown[] = [];
  const text = JSON.stringify({ swagger: '2.0', ...part }, function (this: unknown, key, value: unknown) {
    if (this === part.securityDefinitions) return value;
    if (key === 'schema' || key === 'items') return { hidden: schemas.push(value) - 1 };
    if (key === 'x-ms-skip-url-encoding') return value;
    return key.startsWith('x-') || key === 'examples' ? undefined : value;
  });
  const upgraded = JSON.stringify(upgradeFromTwoToThree(JSON.parse(text) as JsonObject));
  return JSON.parse(upgraded, (_, value: unknown) =>
    isObject(value) && typeof value.hidden === 'number' ? schemas[value.hidden] : value,
  ) as JsonObject;
}

/** An operation has one body, whatever its name. */
function keyOf({ in: location, name }: JsonObject): string {
  return location === 'body' ? location : `${stringOf(location)} ${stringOf(name)}`;
}

/** The converter misses that a form's lists are comma-separated by default, and drops separators that 3.0 lacks. */
function withListStyle(parameter: JsonObject): JsonObject {
  if (parameter.type !== 'array') return parameter;
  const { collectionFormat = 'csv', in: location } = parameter;
  const isLost =
    location === 'query' ? collectionFormat === 'tsv' : /^(ssv|tsv|pipes)$/.test(stringOf(collectionFormat));
  return { ...parameter, collectionFormat, ...(isLost && { style: collectionFormat, explode: false }) };
}

function typesIn(list: unknown): unknown[] | undefined {
  return listOf(list).length > 0 ? listOf(list) : undefined;
}

function defaultBodyType(parameters: JsonObject[]): string[] {
  if (parameters.some(({ type }) => type === 'file')) return ['multipart/form-data'];
  return [parameters.some((one) => one.in === 'formData') ? 'application/x-www-form-urlencoded' : 'application/json'];
}

function mapValues(object: unknown, convert: (value: JsonObject) => JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(objectOf(object)).map(([key, value]) => [key, convert(objectOf(value))]));
}
