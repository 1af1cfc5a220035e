import { lazy } from '../../core/concurrency.js';
import type { Entries } from '../../core/entries.js';
import type { CallContext, Implementation } from '../../core/operation.js';
import type { Output } from '../../core/result.js';
import { moduleBinding, type ModuleKeys } from '../bindings/module/module.js';
import type { Checked, Draft } from './draft.js';
import { BoundFile } from './implementation.js';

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
