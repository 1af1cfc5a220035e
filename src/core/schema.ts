import type { ErrorObject } from 'ajv';

export type PathAccess = 'read' | 'write' | 'entry';

/** The JSON Schema keywords that Pegboard reads itself. The rest are ajv's business. */
export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  enum?: unknown[];
  default?: unknown;
  'x-path'?: PathAccess;
  [keyword: string]: unknown;
}

/** A compiled ajv schema. It fills in defaults as it checks. */
export interface Validator {
  (value: unknown): boolean;
  errors?: ErrorObject[] | null;
}

export function propertySchema(schema: Schema | undefined, name: string): Schema | undefined {
  return schema?.properties && Object.hasOwn(schema.properties, name) ? schema.properties[name] : undefined;
}
