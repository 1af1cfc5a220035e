import type { DefinedError } from 'ajv';
import type { Mistake } from '../../bindings/binding.js';
import { keysOf } from '../../bindings/pointer.js';
import { didYouMean, quote } from '../../core/text.js';
import { explain } from '../../core/validation.js';
import meta from '../../generated/validators/meta.cjs';

/** What one of `schemas/meta/` finds wrong with `value`, which stands at `within` in its file. */
export function metaMistakes(name: keyof typeof meta, value: unknown, within: Mistake['at'] = []): Mistake[] {
  if (meta[name](value)) return [];
  // These two only repeat the error that comes with them.
  const errors = (meta[name].errors as DefinedError[]).filter(
    ({ keyword }) => keyword !== 'if' && keyword !== 'propertyNames',
  );
  return errors.map((error) => {
    const at = [...within, ...keysOf(error.instancePath).map((key) => (/^\d+$/.test(key) ? Number(key) : key))];
    if (error.keyword === 'additionalProperties') {
      const key = error.params.additionalProperty;
      const meant = didYouMean(key, Object.keys((error.parentSchema?.properties ?? {}) as object));
      return {
        at: [...at, key],
        message: `${quote(key)} is not a key that can stand here.`,
        fix: meant ?? 'Remove it.',
      };
    }
    const message = explain({ ...error, instancePath: at.map((key) => `/${key}`).join('') });
    const wanted = error.keyword === 'pattern' && (error.parentSchema?.description as string | undefined);
    return {
      at,
      message,
      fix: wanted ? `It takes: ${wanted}` : error.keyword === 'required' ? 'Add it.' : 'Change it.',
    };
  });
}
