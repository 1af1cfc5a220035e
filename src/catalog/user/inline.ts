import { unescape } from 'node:querystring';
import type { Mistake } from '../../bindings/binding.js';
import { keysOf, valueAt } from '../../bindings/pointer.js';
import { messageOf } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { limits } from '../../core/limits.js';
import type { Schema } from '../../core/schema.js';
import { count, quote } from '../../core/text.js';
import { clientMistakes } from './client-fit.js';
import { metaMistakes } from './meta.js';

type At = Mistake['at'];

/** A few references to references can stand for millions of schemas. */
const MOST_SCHEMAS = 10_000;

const HOLDS_ONE =
  /^((unevaluatedI|i)tems|(additional|unevaluated)Properties|propertyNames|contains|contentSchema|not|if|then|else)$/;
const HOLDS_MANY = /^(properties|patternProperties|dependentSchemas|prefixItems|allOf|anyOf|oneOf)$/;
const ANNOTATION = /^(title|description|default|examples|deprecated|\$comment|x-path)$/;

/**
 * Checks a schema that stands at `top` in `file`, and returns it with every `$ref` inlined.
 * It needs no ajv, and what it lets through, ajv can compile and clients can be shown.
 */
export function inlineSchema(root: JsonObject, file: JsonObject, top: At): { schema: Schema; mistakes: Mistake[] } {
  const mistakes: Mistake[] = [];
  const refuse = (at: At, message: string, fix: string): void => void mistakes.push({ at, message, fix });
  const open = new Set<unknown>();
  let seen = 0;

  /** `resolved` says whether the call path looks for paths here. */
  function visit(node: unknown, at: At, resolved: boolean): unknown {
    if (!isObject(node) || seen > MOST_SCHEMAS) return node;
    if (++seen > MOST_SCHEMAS || open.size > limits.messageDepth) {
      const message = `With each $ref in its place, this is over ${count(MOST_SCHEMAS, 'schema')} or ${limits.messageDepth} levels.`;
      return refuse(top, message, 'Describe less.');
    }
    const wrong = metaMistakes('keywords', node, at);
    mistakes.push(...wrong);
    if (wrong.length > 0) return undefined;

    const { $ref, $defs, definitions, ...schema } = node as Schema;
    open.add(node);
    for (const [keyword, value] of Object.entries(schema)) {
      const within = resolved && (keyword === 'items' ? node !== root : keyword === 'properties' && !schema.items);
      if (HOLDS_ONE.test(keyword)) schema[keyword] = visit(value, [...at, keyword], within);
      else if (HOLDS_MANY.test(keyword)) schema[keyword] = visitEach(value as object, [...at, keyword], within);
    }
    const whole = typeof $ref === 'string' ? merge(schema, $ref, at, resolved) : schema;
    open.delete(node);
    // What a reference leads to has been judged where it stands.
    if ($ref === undefined) mistakes.push(...clientMistakes(whole, at, node === root));
    mistakes.push(...patternMistakes(schema, at), ...pathMistakes(whole, at, resolved && node !== root));
    return whole;
  }

  function visitEach(schemas: object, at: At, resolved: boolean): unknown {
    if (Array.isArray(schemas)) return schemas.map((item, index) => visit(item, [...at, index], resolved));
    return Object.fromEntries(Object.entries(schemas).map(([key, item]) => [key, visit(item, [...at, key], resolved)]));
  }

  function merge(own: Schema, reference: string, at: At, resolved: boolean): Schema {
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
      const inlined = visit(target, [...base, ...keysOf(pointer)], resolved) as Schema | undefined;
      const differs = (key: string): boolean => inlined?.[key] !== undefined && inlined[key] !== own[key];
      for (const key of Object.keys(own).filter((key) => differs(key) && !ANNOTATION.test(key))) {
        refuse([...at, key], `${quote(key)} is given both here and in ${quote(reference)}.`, 'Keep one.');
      }
      return { ...inlined, ...own };
    }
    return own;
  }

  return { schema: visit(root, top, top.length === 0) as Schema, mistakes };
}

function pathMistakes({ 'x-path': access, type, items }: Schema, at: At, resolved: boolean): Mistake[] {
  const mistake = (message: string, fix: string): Mistake[] => [{ at: [...at, 'x-path'], message, fix }];
  if (access === undefined) return [];
  if (!resolved) {
    return mistake(
      'A path here would not be checked.',
      'Use "x-path" only on arguments that "properties" and "items" lead to.',
    );
  }
  if (type === 'string' || (type === 'array' && items?.type === 'string')) return [];
  return mistake(
    '"x-path" marks something that need not be a path.',
    'Give it "type": "string", or make it an array of strings.',
  );
}

function patternMistakes({ pattern = '', patternProperties = {} }: Schema, at: At): Mistake[] {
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
