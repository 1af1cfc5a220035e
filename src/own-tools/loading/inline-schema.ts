import { unescape } from 'node:querystring';
import { messageOf } from '../../core/errors.js';
import { isObject, pointerKeys, valueAtPointer, type JsonObject, type JsonPath } from '../../core/json.js';
import { limits } from '../../core/limits.js';
import type { Schema } from '../../core/schema.js';
import { count, quote } from '../../core/text.js';
import { hasErrors, type Diagnostic } from '../diagnostics.js';
import { checkClientSupport } from './lint.js';
import { checkMetaSchema } from './meta-schema.js';

/** Nested `$ref`s expand exponentially, so a small file can stand for millions of schemas. */
const MAX_SCHEMAS = 10_000;

const HAS_SUBSCHEMA =
  /^((unevaluatedI|i)tems|(additional|unevaluated)Properties|propertyNames|contains|contentSchema|not|if|then|else)$/;
const HAS_SUBSCHEMAS = /^(properties|patternProperties|dependentSchemas|prefixItems|allOf|anyOf|oneOf)$/;
const ANNOTATION = /^(title|description|default|examples|deprecated|\$comment|x-path)$/;

/**
 * Checks the schema at path `top` in `file`, and returns it with every `$ref` inlined. It does not load ajv, but any
 * schema that it accepts compiles in ajv and can be listed to clients.
 */
export function inlineSchema(
  root: JsonObject,
  file: JsonObject,
  top: JsonPath,
): { schema: Schema; diagnostics: Diagnostic[] } {
  const diagnostics: Diagnostic[] = [];
  const refuse = (at: JsonPath, message: string, fix: string): void => void diagnostics.push({ at, message, fix });
  const ancestors = new Set<unknown>();
  const marked = new Map<Schema, JsonPath>();
  let visited = 0;

  function visit(node: unknown, at: JsonPath): unknown {
    if (!isObject(node) || visited > MAX_SCHEMAS) return node;
    if (++visited > MAX_SCHEMAS || ancestors.size > limits.messageDepth) {
      const message = `With each $ref in its place, this is over ${count(MAX_SCHEMAS, 'schema')} or ${limits.messageDepth} levels.`;
      return refuse(top, message, 'Describe less.');
    }
    const violations = checkMetaSchema('keywords', node, at);
    if (violations.length > 0) return void diagnostics.push(...violations);

    const { $ref } = node;
    const schema: Schema = {};
    ancestors.add(node);
    for (const keyword in node) {
      if (keyword === '$ref' || keyword === '$defs' || keyword === 'definitions') continue;
      const value = (schema[keyword] = node[keyword]);
      if (typeof value !== 'object') continue;
      if (HAS_SUBSCHEMA.test(keyword)) schema[keyword] = visit(value, [...at, keyword]);
      else if (HAS_SUBSCHEMAS.test(keyword)) schema[keyword] = visitEach(value as object, [...at, keyword]);
    }
    const whole = typeof $ref === 'string' ? merge(schema, $ref, at) : schema;
    ancestors.delete(node);
    // The target of a `$ref` has already been checked, at its own location.
    if ($ref === undefined) diagnostics.push(...checkClientSupport(whole, at, node === root));
    if (schema.pattern ?? schema.patternProperties) diagnostics.push(...checkPatterns(schema, at));
    if (whole['x-path']) marked.set(whole, at);
    return whole;
  }

  function visitEach(schemas: object, at: JsonPath): unknown {
    if (Array.isArray(schemas)) return schemas.map((item, index) => visit(item, [...at, index]));
    return Object.fromEntries(Object.entries(schemas).map(([key, item]) => [key, visit(item, [...at, key])]));
  }

  function merge(own: Schema, reference: string, at: JsonPath): Schema {
    const pointer = /^#(\/.*)$/s.exec(unescape(reference))?.[1] ?? '/';
    const [target, base] = isObject(valueAtPointer(root, pointer))
      ? [valueAtPointer(root, pointer), top]
      : [valueAtPointer(file, pointer), []];
    if (reference === '#' || ancestors.has(target)) {
      refuse(
        [...at, '$ref'],
        `${quote(reference)} leads back to itself.`,
        'Clients take no $ref, so spell out the levels that you need.',
      );
    } else if (!isObject(target)) {
      refuse(
        [...at, '$ref'],
        `${quote(reference)} is not a schema in this file.`,
        'Put it under "$defs", and write "#/$defs/NAME".',
      );
    } else {
      const inlined = visit(target, [...base, ...pointerKeys(pointer)]) as Schema | undefined;
      const differs = (key: string): boolean => inlined?.[key] !== undefined && inlined[key] !== own[key];
      for (const key of Object.keys(own).filter((key) => differs(key) && !ANNOTATION.test(key))) {
        refuse([...at, key], `${quote(key)} is given both here and in ${quote(reference)}.`, 'Keep one.');
      }
      marked.delete(inlined!);
      return { ...inlined, ...own };
    }
    return own;
  }

  const schema = visit(root, top) as Schema;
  // `x-path` works only in arguments, not in an output schema, and only a valid schema can be searched for it.
  if (!hasErrors(diagnostics)) diagnostics.push(...checkPathKeywords(marked, top.length === 0 ? schema : {}));
  return { schema, diagnostics };
}

function checkPatterns({ pattern = '', patternProperties = {} }: Schema, at: JsonPath): Diagnostic[] {
  return [pattern as string, ...Object.keys(patternProperties as object)].flatMap((source) => {
    try {
      new RegExp(source, 'u');
      return [];
    } catch (error) {
      return {
        at: [...at, 'pattern'],
        message: `${messageOf(error)}.`,
        fix: 'Write it for JavaScript, with the u flag.',
      };
    }
  });
}

/** The schemas below `schema` in which the call path looks for `x-path`. */
export function pathCandidates({ items, properties }: Schema, found: Schema[] = []): Schema[] {
  for (const member of items ? [items] : properties ? Object.values(properties) : []) {
    found.push(member);
    pathCandidates(member, found);
  }
  return found;
}

/**
 * `marked` holds every schema with an `x-path`. One that the call path does not reach would let any path bypass the
 * fence.
 */
function checkPathKeywords(marked: Map<Schema, JsonPath>, args: Schema): Diagnostic[] {
  if (marked.size === 0) return [];
  const searched = new Set(pathCandidates({ properties: args.properties }));
  return [...marked].flatMap(([schema, at]) => {
    const diagnostic = (message: string, fix: string): Diagnostic => ({ at: [...at, 'x-path'], message, fix });
    if (!searched.has(schema)) {
      return diagnostic(
        'A path here would not be checked.',
        'Use "x-path" only on arguments that "properties" and "items" lead to.',
      );
    }
    if (schema.type === 'string' || (schema.type === 'array' && schema.items?.type === 'string')) return [];
    return diagnostic(
      '"x-path" marks something that need not be a path.',
      'Give it "type": "string", or make it an array of strings.',
    );
  });
}
