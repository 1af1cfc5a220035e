import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { createAjv } from '../../src/core/ajv.js';
import type { Schema, Validator } from '../../src/core/schema.js';
import { explain } from '../../src/core/validation.js';

/** The schemas of one folder, by name. */
export type SchemaFiles = Record<string, Schema>;

export interface BuiltinSchemas {
  meta: SchemaFiles;
  toolsets: Record<string, SchemaFiles>;
  prompts: SchemaFiles;
  resources: SchemaFiles;
}

/** Reads `schemas/`, and fails on a file that its meta-schema rejects. */
export function readBuiltinSchemas(): BuiltinSchemas {
  const meta = readFolder('meta');
  const ajv = createAjv({ useDefaults: false });
  const checked = (folder: string, kind: string): SchemaFiles => readFolder(folder, ajv.compile(meta[kind]!));
  const toolsets = readdirSync('schemas/tools').sort();
  return {
    meta,
    toolsets: Object.fromEntries(toolsets.map((name) => [name, checked(`tools/${name}`, 'tool')])),
    prompts: checked('prompts', 'prompt'),
    resources: checked('resources', 'resource'),
  };
}

function readFolder(folder: string, validate?: Validator): SchemaFiles {
  const names = readdirSync(path.join('schemas', folder)).filter((name) => name.endsWith('.json'));
  return Object.fromEntries(
    names.sort().map((name) => {
      const file = path.join('schemas', folder, name);
      const { $schema, ...schema } = JSON.parse(readFileSync(file, 'utf8')) as Schema;
      if (validate && !validate(schema)) throw new Error(`${file}: ${validate.errors?.map(explain).join(' ')}`);
      return [path.basename(name, '.json'), schema];
    }),
  );
}
