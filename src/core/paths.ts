import { setImmediate as nextTurn } from 'node:timers/promises';
import { Pacer, Semaphore } from './concurrency.js';
import { ToolError } from './errors.js';
import { isObject, type JsonObject } from './json.js';
import type { PathAccess, Schema } from './schema.js';
import { quote } from './text.js';

/** A path that has passed the fence. It need not exist. */
export class ResolvedPath {
  /** Absolute, with links followed. For `entry` access, the last name is left as it is. */
  readonly real: string;
  /** How results and errors name it. */
  readonly shown: string;
  readonly access: PathAccess;

  constructor(real: string, shown: string, access: PathAccess) {
    this.real = real;
    this.shown = shown;
    this.access = access;
  }
}

/**
 * Takes the place of a path that the fence refused: in a list of paths to read, so that the others are still read, and
 * in a built-in tool's argument marked `x-refusable`, whose handler may have a better answer.
 */
export class RefusedPath {
  readonly shown: string;
  readonly error: ToolError;

  constructor(shown: string, error: ToolError) {
    this.shown = shown;
    this.error = error;
  }
}

export interface PathResolver {
  /** `argument` says where the path stands, as in `moves[0].source`. */
  resolve(path: string, access: PathAccess, argument: string): Promise<ResolvedPath>;
}

/**
 * A copy of valid arguments, with each string that the schema marks `x-path` resolved.
 * JSON Schema applies `items` only to lists and `properties` only to objects, so a valid value may have another shape
 * than its marks expect. Such a value is resolved too, or refused: it never passes unchecked.
 */
export function resolvePaths(args: JsonObject, schema: Schema, resolver: PathResolver): Promise<JsonObject> {
  async function visit(value: unknown, schema: Schema, name: string, inherited?: PathAccess): Promise<unknown> {
    const access = schema['x-path'] ?? inherited;
    if (access && typeof value === 'string') {
      const resolved = resolver.resolve(value, access, name);
      return schema['x-refusable'] ? resolved.catch((error: unknown) => asRefused(value, error)) : resolved;
    }
    if (Array.isArray(value)) return visitItems(value, markedItems(schema) ?? schema, name, access);
    if (access) throw wrongShape(name, 'a path, as a string', value);
    if (value === null) return value;
    if (isObject(value) && markedMembers(schema).size > 0) return visitMembers(value, schema, `${name}.`);
    // One item may stand in place of its list.
    const items = markedItems(schema);
    if (items) return visit(value, items, name);
    throw wrongShape(name, 'an object', value);
  }

  function visitItems(list: unknown[], schema: Schema, name: string, inherited?: PathAccess): Promise<unknown[]> {
    const isRead = (schema['x-path'] ?? inherited) === 'read';
    const visitItem = (item: unknown, index: number): Promise<unknown> =>
      visit(item, schema, `${name}[${index}]`, inherited).catch((error: unknown) => {
        if (isRead && typeof item === 'string') return asRefused(item, error);
        throw error;
      });
    return Promise.all(list.map(visitItem));
  }

  async function visitMembers(object: JsonObject, schema: Schema, prefix: string): Promise<JsonObject> {
    const resolved = { ...object };
    const members = markedMembers(schema);
    const visits = Object.keys(object)
      .filter((name) => members.has(name))
      .map(async (name) => (resolved[name] = await visit(object[name], members.get(name)!, prefix + name)));
    // Together, so that calls reach their handlers in the order sent, however many paths each has.
    await Promise.all(visits);
    return resolved;
  }

  return visitMembers(args, schema, '');
}

/** Resolves a list of paths in slices, as it may be long. The calls sent after it wait, lest they overtake it. */
export class PathQueue {
  readonly #resolver: PathResolver;
  #last: Promise<void> | undefined;

  constructor(resolver: PathResolver) {
    this.#resolver = resolver;
  }

  resolve(args: JsonObject, schema: Schema, wrap: (resolver: PathResolver) => PathResolver): Promise<JsonObject> {
    const isList = (name: string): boolean => Array.isArray(args[name]) && markedMembers(schema).has(name);
    if (!this.#last && !Object.keys(args).some(isList)) return resolvePaths(args, schema, wrap(this.#resolver));
    const resolved = Promise.resolve(this.#last).then(() => resolvePaths(args, schema, wrap(paced(this.#resolver))));
    const last = Promise.allSettled([resolved]).then(async () => {
      // By then, the call has reached its handler.
      await nextTurn();
      if (this.#last === last) this.#last = undefined;
    });
    this.#last = last;
    return resolved;
  }
}

function paced(resolver: PathResolver): PathResolver {
  const pacer = new Pacer(undefined);
  const oneAtATime = new Semaphore(1);
  return {
    resolve: (...path) =>
      oneAtATime.run(async () => {
        if (pacer.isDue) await pacer.pause();
        return resolver.resolve(...path);
      }),
  };
}

function asRefused(path: string, error: unknown): RefusedPath {
  if (error instanceof ToolError) return new RefusedPath(path, error);
  throw error;
}

function holdsPaths(schema: Schema): boolean {
  return schema['x-path'] !== undefined || markedItems(schema) !== undefined || markedMembers(schema).size > 0;
}

function markedItems({ items }: Schema): Schema | undefined {
  return items && holdsPaths(items) ? items : undefined;
}

const NO_PROPERTIES = {};
const knownMembers = new WeakMap<object, Map<string, Schema>>();

/** The properties that are or hold paths. */
function markedMembers({ properties = NO_PROPERTIES }: Schema): Map<string, Schema> {
  let members = knownMembers.get(properties);
  if (!members) {
    members = new Map(Object.entries(properties).filter(([, member]) => holdsPaths(member)));
    knownMembers.set(properties, members);
  }
  return members;
}

function wrongShape(name: string, expected: string, value: unknown): ToolError {
  return new ToolError(
    'invalid_arguments',
    `Invalid arguments: ${quote(name)} must be ${expected}, not ${quote(value)}.`,
  );
}
