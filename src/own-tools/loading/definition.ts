import { lazy } from '../../core/concurrency.js';
import type { Entries } from '../../core/entries.js';
import type { JsonObject } from '../../core/json.js';
import type { CallContext, Implementation } from '../../core/operation.js';
import type { Output } from '../../core/result.js';
import { quote } from '../../core/text.js';
import type { Diagnostic, UserTool } from '../bindings/binding.js';
import { moduleBinding, type ModuleKeys } from '../bindings/module/module.js';
import { BoundFile } from './bound-file.js';
import type { Inputs } from './dependencies.js';

/** A file that has passed its meta-schema. `schema` is the whole of it, with every `$ref` inlined. */
export type Checked<Keys> = UserTool<Keys> & { written: JsonObject; inputs: Inputs };

/** What a file would add to the catalog. It does so if none of its mistakes is worse than a warning. */
export interface Draft {
  mistakes: Diagnostic[];
  entries?: Partial<Entries>;
  bound?: BoundFile;
}

/** For a section that must have exactly one of some keys. */
export function choiceMistakes(section: string, keys: object, choices: string[]): Diagnostic[] {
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

/** A prompt or a resource that a handler makes. `finish` shapes what the handler returns. */
export function draftHandled<Result>(
  section: string,
  file: Checked<ModuleKeys>,
  finish: (output: Output, context: CallContext) => Result,
  entriesWith: (load: () => Promise<Implementation<Result>>) => Partial<Entries>,
): Draft {
  const binding = moduleBinding(section);
  const bound = new BoundFile(file, binding);
  return {
    mistakes: binding.mistakes!(file),
    entries: entriesWith(
      lazy(() => bound.implement((output, _, context) => finish(output, context), { needsAllPaths: true })),
    ),
    bound,
  };
}
