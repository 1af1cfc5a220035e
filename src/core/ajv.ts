import { Ajv2020, type Options } from 'ajv/dist/2020.js';
import ajvFormats from 'ajv-formats';

/** The one ajv set-up, for validators made by the build and at run time. Slow to load: import it on first use. */
export function createAjv(options: Options = {}): Ajv2020 {
  const ajv = new Ajv2020({
    strict: true,
    strictRequired: false,
    allowUnionTypes: true,
    allErrors: true,
    useDefaults: true,
    verbose: true,
    ...options,
  });
  ajvFormats.default(ajv);
  return ajv.addVocabulary(['x-tool', 'x-prompt', 'x-resource', 'x-path']);
}
