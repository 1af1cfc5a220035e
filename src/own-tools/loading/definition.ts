import { lazy } from '../../core/concurrency.js';
import type { Entries } from '../../core/entries.js';
import type { JsonObject } from '../../core/json.js';
import type { CallContext, Implementation } from '../../core/operation.js';
import type { Output } from '../../core/result.js';
import { quote } from '../../core/text.js';
import type { UserTool } from '../bindings/binding.js';
import type { ModuleKeys } from '../bindings/keys.js';
import { moduleBinding } from '../bindings/module/module.js';
import type { Diagnostic } from '../diagnostics.js';
import { BoundFile } from './bound-file.js';
import type { FileDependencies } from './dependencies.js';

/** A file that has passed its meta-schema. `schema` is the whole of it, with every `$ref` inlined. */
export type ValidatedFile<Keys> = UserTool<Keys> & { document: JsonObject; dependencies: FileDependencies };

/** A file's catalog entries, which are used only if none of its diagnostics is an error. */
export interface Definition {
  diagnostics: Diagnostic[];
  entries?: Partial<Entries>;
  bound?: BoundFile;
}

/** For a section that must have exactly one of some keys. */
export function checkExactlyOne(section: string, keys: object, choices: string[]): Diagnostic[] {
  const [first, second] = choices.filter((choice) => choice in keys);
  if (first === undefined) {
    return [
      {
        at: [section],
        message: `${quote(section)} does not say what to do.`,
        fix: `Add one of ${choices.map(quote).join(', ')}.`,
      },
    ];
  }
  if (second === undefined) return [];
  return [{ at: [section, second], message: `There is both ${quote(first)} and ${quote(second)}.`, fix: 'Keep one.' }];
}

/** Defines a prompt or a resource that runs a `module` handler. `finish` converts what the handler returns. */
export function defineWithHandler<Result>(
  section: string,
  file: ValidatedFile<ModuleKeys>,
  finish: (output: Output, context: CallContext) => Result,
  entriesWith: (load: () => Promise<Implementation<Result>>) => Partial<Entries>,
): Definition {
  const binding = moduleBinding(section);
  const bound = new BoundFile(file, binding);
  return {
    diagnostics: binding.check!(file),
    entries: entriesWith(
      lazy(() => bound.implement((output, _, context) => finish(output, context), { needsAllPaths: true })),
    ),
    bound,
  };
}
