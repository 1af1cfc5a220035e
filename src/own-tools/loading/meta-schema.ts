import type { DefinedError } from 'ajv';
import { pointerKeys, type JsonPath } from '../../core/json.js';
import { didYouMean, quote } from '../../core/text.js';
import { explain } from '../../core/validation.js';
import meta from '../../generated/validators/meta.cjs';
import type { Diagnostic } from '../diagnostics.js';

const MOVE_TO_ROOT = 'The file itself is the schema of the arguments: move what this holds to the top.';
/** Fixes for top-level keys that belong to other tool formats, such as MCP's and OpenAI's. */
const FOREIGN_KEYS = new Map([
  ['name', "Remove it: the file's name is the name."],
  ['inputSchema', MOVE_TO_ROOT],
  ['input_schema', MOVE_TO_ROOT],
  ['parameters', MOVE_TO_ROOT],
]);
/** Fixes for a value of the wrong type, by its key. */
const TYPE_FIXES = new Map<unknown, string>([
  ['command', 'Give each word as an element, as in ["ls", "-l"].'],
  ['required', 'List the names under a "required" beside "properties".'],
]);

/** Validates `value` against one of `schemas/meta/`. `within` is the value's path in its file. */
export function checkMetaSchema(name: keyof typeof meta, value: unknown, within: JsonPath = []): Diagnostic[] {
  if (meta[name](value)) return [];
  // Errors of `if` and `propertyNames` only repeat the more specific error that accompanies them.
  const errors = (meta[name].errors as DefinedError[]).filter(
    ({ keyword }) => keyword !== 'if' && keyword !== 'propertyNames',
  );
  return errors.map((error) => {
    const at = [...within, ...pointerKeys(error.instancePath).map((key) => (/^\d+$/.test(key) ? Number(key) : key))];
    if (error.keyword === 'additionalProperties') {
      const key = error.params.additionalProperty;
      const meant = didYouMean(key, Object.keys((error.parentSchema?.properties ?? {}) as object));
      return {
        at: [...at, key],
        message: `${quote(key)} is not a key that can stand here.`,
        fix: (at.length === 0 && FOREIGN_KEYS.get(key)) || (meant ?? 'Remove it.'),
      };
    }
    return {
      at,
      message: explain({ ...error, instancePath: at.map((key) => `/${key}`).join('') }),
      fix: fixFor(error, at),
    };
  });
}

function fixFor({ keyword, parentSchema }: DefinedError, at: JsonPath): string {
  if (keyword === 'required') return 'Add it.';
  if (keyword === 'pattern' && parentSchema?.description) return `It takes: ${parentSchema.description}`;
  return (keyword === 'type' && TYPE_FIXES.get(at.at(-1))) || 'Change it.';
}
