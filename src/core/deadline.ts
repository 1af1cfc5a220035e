import { lazy } from './concurrency.js';
import { ToolError } from './errors.js';
import { limits } from './limits.js';
import type { Operation } from './operation.js';

/**
 * Runs `work` until it ends, the deadline passes or `cancel` aborts. The last two reject at once, and abort the
 * work's signal. The signal is made on demand, as most calls never look at it and it is dear to make.
 */
export function withDeadline<T>(
  { name, effect = 'read', timeoutSeconds: seconds = limits.callSeconds }: Omit<Operation<unknown>, 'schema' | 'load'>,
  cancel: AbortSignal | undefined,
  work: (signal: () => AbortSignal) => Promise<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const controller = lazy(() => new AbortController());
    const stop = (reason: ToolError): void => {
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
    work(() => controller().signal)
      .then(resolve, reject)
      .finally(finish);
  });
}
