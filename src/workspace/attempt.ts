import { codeOf } from '../core/errors.js';

/** For a system call whose failure means only that there is nothing to find or to do. */
export function attempt<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return undefined;
  }
}
