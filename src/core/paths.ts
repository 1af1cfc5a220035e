import { ToolError } from './errors.js';
import { isObject, type JsonObject } from './json.js';
import { propertySchema, type PathAccess, type Schema } from './schema.js';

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

/** Stands in a list of paths to read for one that the fence refused. */
export class RefusedPath {
  readonly shown: string;
  readonly error: ToolError;

  constructor(shown: string, error: ToolError) {
    this.shown = shown;
    this.error = error;
  }
}

export interface PathResolver {
  resolve(path: string, access: PathAccess): Promise<ResolvedPath>;
}

/** A copy of valid arguments, with each string that the schema marks `x-path` resolved. */
export async function resolvePaths(args: JsonObject, schema: Schema, resolver: PathResolver): Promise<JsonObject> {
  async function visit(value: unknown, schema: Schema, access: PathAccess | undefined): Promise<unknown> {
    if (typeof value === 'string') return access ? resolver.resolve(value, access) : value;
    if (isObject(value)) return resolvePaths(value, schema, resolver);
    if (!Array.isArray(value)) return value;
    const items = schema.items ?? {};
    const itemAccess = items['x-path'] ?? access;
    const visitItem = (item: unknown): Promise<unknown> =>
      visit(item, items, itemAccess).catch((error: unknown) => {
        if (itemAccess === 'read' && error instanceof ToolError) return new RefusedPath(String(item), error);
        throw error;
      });
    return Promise.all(value.map(visitItem));
  }

  const resolved = { ...args };
  const visits = Object.entries(args).flatMap(([name, value]) => {
    const member = propertySchema(schema, name);
    if (!member || !holdsPaths(member)) return [];
    return visit(value, member, member['x-path']).then((result) => (resolved[name] = result));
  });
  // Together, so that calls reach their handlers in the order sent, however many paths each has.
  await Promise.all(visits);
  return resolved;
}

function holdsPaths(schema: Schema): boolean {
  if (schema['x-path']) return true;
  return schema.items ? holdsPaths(schema.items) : Object.values(schema.properties ?? {}).some(holdsPaths);
}
