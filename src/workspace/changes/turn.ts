import type { Host } from '../../core/host.js';
import type { ResolvedPath } from '../../core/paths.js';
import type { Fence } from '../fence.js';
import { fileError } from '../file-error.js';
import { clearScratch } from '../store/claims.js';
import { Store } from '../store/store.js';
import { Change, type ChangeOptions } from './change.js';

/** Runs one change under a claim on its paths. A system error is explained as one about the last of them. */
export async function takeTurn<T>(
  host: Host,
  fence: Fence,
  paths: ResolvedPath[],
  options: ChangeOptions,
  work: (change: Change) => T | Promise<T>,
): Promise<T> {
  const { claims, versions } = host.service(Store);
  const reals = paths.map(({ real }) => real);

  async function run(claim: string): Promise<T> {
    options.signal?.throwIfAborted();
    for (const file of paths) fence.confirm(file);
    const change = new Change(fence, versions, claim, options);
    try {
      return await Promise.resolve(change)
        .then(work)
        .finally(() => clearScratch(claim, reals))
        .finally(() => change.makeRoom());
    } catch (error) {
      change.removeMadeFolders();
      throw paths.length > 0 ? fileError(error, paths.at(-1)!, fence) : error;
    }
  }

  return options.dryRun ? run('dry-run') : claims.holding(reals, options.signal, run);
}
