import { unescape } from 'node:querystring';
import { messageOf } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { limits } from '../../core/limits.js';
import type { Schema } from '../../core/schema.js';
import { count, quote } from '../../core/text.js';
import type { Diagnostic } from '../bindings/binding.js';
import { keysOf, valueAt } from '../json.js';
import { clientMistakes } from './lint.js';
import { metaMistakes } from './meta-schema.js';

type At = Diagnostic['at'];

/** A few references to references can stand for millions of schemas. */
const MAX_SCHEMAS = 10_000;

const HOLDS_ONE =
  /^((unevaluatedI|i)tems|(additional|unevaluated)Properties|propertyNames|contains|contentSchema|not|if|then|else)$/;
const HOLDS_MANY = /^(properties|patternProperties|dependentSchemas|prefixItems|allOf|anyOf|oneOf)$/;
const ANNOTATION = /^(title|description|default|examples|deprecated|\$comment|x-path)$/;

/**
 * Checks a schema that stands at `top` in `file`, and returns it with every `$ref` inlined.
 * It needs no ajv, and what it lets through, ajv can compile and clients can be shown.
 */
export function inlineSchema(root: JsonObject, file: JsonObject, top: At): { schema: Schema; mistakes: Diagnostic[] } {
  const mistakes: Diagnostic[] = [];
  const refuse = (at: At, message: string, fix: string): void => void mistakes.push({ at, message, fix });
  const open = new Set<unknown>();
  const marked = new Map<Schema, At>();
  let seen = 0;

  function visit(node: unknown, at: At): unknown {
    if (!isObject(node) || seen > MAX_SCHEMAS) return node;
    if (++seen > MAX_SCHEMAS || open.size > limits.messageDepth) {
      const message = `With each $ref in its place, this is over ${count(MAX_SCHEMAS, 'schema')} or ${limits.messageDepth} levels.`;
      return refuse(top, message, 'Describe less.');
    }
    const wrong = metaMistakes('keywords', node, at);
    if (wrong.length > 0) return void mistakes.push(...wrong);

    const { $ref } = node;
    const schema: Schema = {};
    open.add(node);
    for (const keyword in node) {
      if (keyword === '$ref' || keyword === '$defs' || keyword === 'definitions') continue;
      const value = (schema[keyword] = node[keyword]);
      if (typeof value !== 'object') continue;
      if (HOLDS_ONE.test(keyword)) schema[keyword] = visit(value, [...at, keyword]);
      else if (HOLDS_MANY.test(keyword)) schema[keyword] = visitEach(value as object, [...at, keyword]);
    }
    const whole = typeof $ref === 'string' ? merge(schema, $ref, at) : schema;
    open.delete(node);
    // What a reference leads to has been judged where it stands.
    if ($ref === undefined) mistakes.push(...clientMistakes(whole, at, node === root));
    if (schema.pattern ?? schema.patternProperties) mistakes.push(...patternMistakes(schema, at));
    if (whole['x-path']) marked.set(whole, at);
    return whole;
  }

  function visitEach(schemas: object, at: At): unknown {
    if (Array.isArray(schemas)) return schemas.map((item, index) => visit(item, [...at, index]));
    return Object.fromEntries(Object.entries(schemas).map(([key, item]) => [key, visit(item, [...at, key])]));
  }

  function merge(own: Schema, reference: string, at: At): Schema {
    const pointer = /^#(\/.*)$/s.exec(unescape(reference))?.[1] ?? '/';
    const [target, base] = isObject(valueAt(root, pointer))
      ? [valueAt(root, pointer), top]
      : [valueAt(file, pointer), []];
    if (reference === '#' || open.has(target)) {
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
      const inlined = visit(target, [...base, ...keysOf(pointer)]) as Schema | undefined;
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
  // Only arguments are resolved, and only a sound schema can be searched.
  if (mistakes.every(({ warning }) => warning)) mistakes.push(...pathMistakes(marked, top.length === 0 ? schema : {}));
  return { schema, mistakes };
}

function patternMistakes({ pattern = '', patternProperties = {} }: Schema, at: At): Diagnostic[] {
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
export function searchedForPaths({ items, properties }: Schema, found: Schema[] = []): Schema[] {
  for (const member of items ? [items] : properties ? Object.values(properties) : []) {
    found.push(member);
    searchedForPaths(member, found);
  }
  return found;
}

/** `marked` are all the schemas that have an `x-path`. One that is not resolved would pass any path, unfenced. */
function pathMistakes(marked: Map<Schema, Diagnostic['at']>, args: Schema): Diagnostic[] {
  if (marked.size === 0) return [];
  const searched = new Set(searchedForPaths({ properties: args.properties }));
  return [...marked].flatMap(([schema, at]) => {
    const mistake = (message: string, fix: string): Diagnostic => ({ at: [...at, 'x-path'], message, fix });
    if (!searched.has(schema)) {
      return mistake(
        'A path here would not be checked.',
        'Use "x-path" only on arguments that "properties" and "items" lead to.',
      );
    }
    if (schema.type === 'string' || (schema.type === 'array' && schema.items?.type === 'string')) return [];
    return mistake(
      '"x-path" marks something that need not be a path.',
      'Give it "type": "string", or make it an array of strings.',
    );
  });
}
