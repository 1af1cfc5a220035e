import { lstatSync } from 'node:fs';
import path from 'node:path';
import { attempt } from '../../core/errors.js';
import type { Change } from '../changes/change.js';
import { isInside } from '../paths.js';
import { scanTree } from '../tree.js';
import { isAsLeft } from './fingerprint.js';
import { Preview } from './preview.js';

/** A write ends a little after its version was saved, and FAT rounds times up to two seconds. */
const CLOCK_SLACK_MS = 2000;

/**
 * Whether another program or caller has changed what is at `real` since the version at `time` was saved. The caller's
 * own steps are taken back in memory, newest first, and each must find what it left.
 */
export async function holdsOthersWork(change: Change, real: string, time: number): Promise<boolean> {
  const findVersion = change.versions.finder();
  const preview = new Preview();
  if (!preview.at(real).exists) return false;
  const own = new OwnWrites(change.signal);
  let isKnown = true;
  for await (const step of change.journal.steps(time, change.signal)) {
    const { action, from } = step;
    const isAbove = step.path !== real && isInside(step.path, real);
    const tookItAway = from === undefined ? isAbove && action === 'deleted' : isInside(from, real);
    // Nothing was left there, and no step since has put anything there.
    if (tookItAway) return true;
    const isWithin = isInside(real, step.path);
    if (!isAbove && !isWithin && !(from !== undefined && isInside(real, from))) continue;
    if (step.caller !== change.history.caller) return true;
    if (isAbove) return own.hasOtherWrites(real, step.time);

    const entry = preview.at(step.path);
    // A new folder is empty. An own tool's writes to a folder leave no fingerprint.
    const isIntact: boolean =
      isKnown && (action === 'folder' ? [...entry.children()].length === 0 : await isAsLeft(step, entry));
    if (isKnown && !isIntact && isWithin && (action === 'folder' || step.after !== undefined)) return true;
    // A move's fingerprint is only a sample.
    if (from !== undefined && isWithin && (await own.hasOtherWrites(step.path, step.time))) return true;
    // The version shows what the step found, and so whether someone had been at it since the step before.
    const version = from === undefined ? findVersion(step) : undefined;
    const isSaved = version !== undefined && version.kind !== 'unsaved';
    if (step.path === real && isIntact && (!isSaved || step.time === time)) return false;
    if (step.path === real && !isSaved) return own.hasOtherWrites(real, step.time);
    own.add(step.path, step.time);
    // Where it is not known what the step found, only times are left to go by.
    isKnown &&= isIntact && (isSaved || ['created', 'folder', 'moved'].includes(action));
    if (isKnown) preview.undo(step, version);
  }
  return own.hasOtherWrites(real, time);
}

/** Judges by modification times, for where the history has no whole fingerprint. */
class OwnWrites {
  /** By path, the time of the caller's latest step at it. */
  readonly #steps = new Map<string, number>();
  readonly #signal: AbortSignal | undefined;
  #latest = 0;

  constructor(signal: AbortSignal | undefined) {
    this.#signal = signal;
  }

  add(real: string, time: number): void {
    if (!this.#steps.has(real)) this.#steps.set(real, time);
    this.#latest ||= time;
  }

  /** Whether anything at or under `real` was modified after `time`, and after the caller's own steps there. */
  async hasOtherWrites(real: string, time: number): Promise<boolean> {
    const found = attempt(() => lstatSync(real));
    const entries = found ? (await scanTree(real, found, this.#signal)).entries : [];
    return entries.some(({ subpath, stats }) => {
      const written = stats.isDirectory() ? this.#latest : this.#latestAtOrAbove(real + subpath);
      return stats.mtimeMs > Math.max(time, written) / 1000 + CLOCK_SLACK_MS;
    });
  }

  #latestAtOrAbove(real: string): number {
    const folder = path.dirname(real);
    return Math.max(this.#steps.get(real) ?? 0, folder === real ? 0 : this.#latestAtOrAbove(folder));
  }
}
