import { lazy } from './concurrency.js';
import { ToolError } from './errors.js';
import { limits } from './limits.js';
import type { Operation } from './operation.js';

export type TimeLimited = Pick<Operation<unknown>, 'name' | 'effect' | 'timeoutSeconds'>;

/**
 * Runs `work` until it ends, the deadline passes or `cancel` aborts. The last two reject at once, and abort the
 * work's signal. The signal is made on demand, as most calls never look at it and it is costly to make.
 */
export function withDeadline<T>(
  { name, effect = 'read', timeoutSeconds: seconds = limits.callSeconds }: TimeLimited,
  cancel: AbortSignal | undefined,
  work: (signal: () => AbortSignal, throwIfStopped: () => void) => Promise<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const controller = lazy(() => new AbortController());
    let stopped: ToolError | undefined;
    const throwIfStopped = (): void => {
      if (stopped) throw stopped;
    };
    const stop = (reason: ToolError): void => {
      stopped = reason;
      finish();
      controller().abort(reason);
      reject(reason);
    };
    const onCancel = (): void => stop(new ToolError('cancelled', `${name} was cancelled.`));
    const hint =
      effect === 'read' ? 'Try a smaller job.' : 'Its changes may have been made: check before trying again.';
    const onTimeout = (): void =>
      stop(new ToolError('timeout', `${name} was stopped at its time limit of ${seconds} s.`, hint));
    const timer = setTimeout(onTimeout, seconds * 1000);
    const finish = (): void => {
      clearTimeout(timer);
      cancel?.removeEventListener('abort', onCancel);
    };

    if (cancel?.aborted) return onCancel();
    cancel?.addEventListener('abort', onCancel);
    work(() => controller().signal, throwIfStopped)
      .then(resolve, reject)
      .finally(finish);
  });
}
