import { Pacer } from '../../core/concurrency.js';
import { attempt, messageOf, ToolError } from '../../core/errors.js';
import { ResolvedPath } from '../../core/paths.js';
import { count, quote } from '../../core/text.js';
import type { Change } from '../changes/change.js';
import { isVariant, move } from '../changes/move.js';
import { remove } from '../changes/replace.js';
import { restoreVersion } from '../changes/restore.js';
import type { Route } from '../changes/transfer.js';
import { fileError } from '../file-error.js';
import { foldPath } from '../paths.js';
import type { Version } from '../store/layout.js';
import { forEachConcurrently, inodeOf } from '../tree.js';
import { Entry, entryBefore, fingerprintOf, isAsLeft } from './fingerprint.js';
import type { Step } from './journal.js';
import { Preview } from './preview.js';

const MAX_GROUP_STEPS = 256;

/** Why a step is not taken back. */
export type Obstacle = 'changed' | 'interrupted' | 'taken' | 'gone' | 'occupied' | 'unsaved' | 'expired' | 'linked';

/** The obstacles that `overwrite` lifts. */
export const FORCIBLE = new Set<unknown>(['changed', 'interrupted', 'taken'] satisfies Obstacle[]);

export interface UndoResult {
  undone: Step[];
  /** The steps whose paths were already as before them. */
  needless: Step[];
  /** The steps that `overwrite` forced. */
  forced: Step[];
  left: { step: Step; why: Obstacle | ToolError }[];
}

/** Steps that are not to be tried, and why. */
type Held = Map<Step, Obstacle | ToolError>;

/** Takes back `steps`, which come newest first. The change must hold the locks of all their paths. */
export async function undoSteps(change: Change, steps: Step[], overwrite = false): Promise<UndoResult> {
  const held = await swapsToHold(change, steps, overwrite);
  return new Undo(change, overwrite, change.dryRun ? new Preview() : undefined).run(steps, held);
}

/** Runs a batch, and takes back what it had done if it fails or is cancelled. */
export async function allOrNothing(change: Change, batch: () => Promise<void>): Promise<void> {
  try {
    await batch();
  } catch (error) {
    change.signal = undefined;
    // On a full disk, this makes room for the rollback.
    await change.removeTempFiles();
    const { left } = await undoSteps(change, change.history.done.filter(({ action }) => action !== 'folder').reverse());
    if (!(error instanceof ToolError)) throw error;
    const outcome =
      left.length === 0
        ? 'Nothing was changed.'
        : `${count(left.length, 'change')} could not be taken back: see list_changes, under the id ${change.history.call}.`;
    throw new ToolError(error.code, messageOf(error), outcome);
  }
}

/** Whether the step needs a saved version, and why it has none. */
export function versionObstacle(step: Step, version: Version | undefined): 'unsaved' | 'expired' | undefined {
  if (['created', 'folder', 'moved'].includes(step.action)) return undefined;
  return step.unsaved ? 'unsaved' : version ? undefined : 'expired';
}

/**
 * A swap parks a file under a temporary name. Undoing only a part of it would leave the file there, so its last move is
 * held back unless the first can be undone too. That in turn holds back the moves between them.
 */
async function swapsToHold(change: Change, steps: Step[], overwrite: boolean): Promise<Held> {
  const unparking = new Map(steps.filter(({ parked }) => parked === 'from').map((step) => [step.from, step]));
  if (unparking.size === 0) return new Map();
  const { left } = await new Undo(change, overwrite, new Preview()).run(steps, new Map());
  const reasons: Held = new Map(left.map(({ step, why }) => [step, why]));
  const stuck = left.flatMap(({ step }) => (step.parked === 'path' && unparking.get(step.path)) || []);
  return new Map(stuck.map((step) => [step, reasons.get(step) ?? 'linked']));
}

class Undo {
  readonly #change: Change;
  readonly #overwrite: boolean;
  readonly #preview: Preview | undefined;
  readonly #findVersion: (step: Step) => Version | undefined;
  /** What undoing a step with `took` has put back into the store, by the time and path of its first version. */
  readonly #returned = new Map<string, Version | Entry | undefined>();
  readonly #result: UndoResult = { undone: [], needless: [], forced: [], left: [] };

  constructor(change: Change, overwrite: boolean, preview: Preview | undefined) {
    this.#change = change;
    this.#overwrite = overwrite;
    this.#preview = preview;
    this.#findVersion = change.versions.finder();
  }

  async run(steps: Step[], held: Held): Promise<UndoResult> {
    const change = this.#change;
    const pacer = new Pacer(change.signal);
    for (const group of independentGroups(steps)) {
      await forEachConcurrently(group, async (step) => {
        if (pacer.isDue) await pacer.pause();
        const why = held.get(step) ?? (await this.#undo(step).catch((error) => this.#explain(error, step)));
        if (why) this.#result.left.push({ step, why });
      });
      change.fence.forgetDiskState();
      await change.removeTempFiles();
    }
    this.#result.undone.sort((a, b) => b.time - a.time);
    return this.#result;
  }

  async #undo(step: Step): Promise<Obstacle | undefined> {
    const change = this.#change;
    const [target, source] = [this.#resolve(step.path), step.from === undefined ? undefined : this.#resolve(step.from)];
    const returned = this.#returned.get(`${step.time}:${step.path}`);
    if (returned instanceof Entry) return this.#foreseeReturn(step, returned);
    const version = source ? undefined : (returned ?? this.#findVersion(step));
    const verdict = await (source ? this.#judgeMove(step, source.real) : this.#judge(step, version));
    if (verdict === 'needless') {
      const stats = step.isFinished || this.#preview ? undefined : this.#at(step.path).stats;
      if (stats) await change.versions.dropLinkTo(step.path, stats);
      return void this.#result.needless.push(step);
    }
    const isForced = this.#overwrite && FORCIBLE.has(verdict);
    if (verdict && !isForced) return verdict;

    if (this.#preview) {
      if (step.took) this.#returned.set(`${step.took}:${step.path}`, this.#at(step.path));
      this.#preview.undo(step, version);
    } else {
      change.history.undoing.add(step);
      try {
        if (source && !isHalfMoved(step))
          await moveBack(change, { source: target, destination: source, overwrite: isForced, parked: step.parked });
        else if (version) await restoreVersion(change, target, version);
        else await remove(change, target, true);
        if (step.took) this.#returned.set(`${step.took}:${step.path}`, (await change.versions.of(step.path))[0]);
      } finally {
        change.history.undoing.delete(step);
      }
    }
    return void this.#count(step, isForced);
  }

  /** A dry run saves no version, so it puts back the entry that it would have saved. */
  async #foreseeReturn(step: Step, entry: Entry): Promise<Obstacle | undefined> {
    const isForced = !(await isAsLeft(step, this.#at(step.path)));
    if (isForced && !this.#overwrite) return 'changed';
    if (step.took) this.#returned.set(`${step.took}:${step.path}`, this.#at(step.path));
    this.#preview!.set(step.path, entry);
    return void this.#count(step, isForced);
  }

  #count(step: Step, isForced: boolean): void {
    this.#result.undone.push(step);
    if (isForced) this.#result.forced.push(step);
  }

  /** Gives nothing if the step can be taken back. */
  async #judge(step: Step, version: Version | undefined): Promise<Obstacle | 'needless' | undefined> {
    const now = this.#at(step.path);
    if (step.action === 'created' || step.action === 'folder') {
      if (!now.exists) return 'needless';
      if (step.action === 'folder') return now.isFolder && now.children().next().done ? undefined : 'occupied';
    }
    const missing = versionObstacle(step, version);
    // A step saves its version before it touches the path.
    if (missing) return missing === 'expired' && !step.isFinished ? 'needless' : missing;
    if (step.isFinished && (await isAsLeft(step, now))) return undefined;
    if (version && now.exists && (await isAsBefore(version, now))) return 'needless';
    if (step.isFinished) return 'changed';
    return !now.exists || (await isAsLeft(step, now)) ? undefined : 'interrupted';
  }

  async #judgeMove(step: Step, from: string): Promise<Obstacle | 'needless' | undefined> {
    if (isHalfMoved(step)) return undefined;
    const [now, atSource] = [this.#at(step.path), this.#at(from)];
    // Where the disk ignores case, the old name of a renamed file still finds it.
    const isTaken = atSource.exists && !(isVariant(from, step.path) && atSource.stats?.ino === now.stats?.ino);
    const isBack = isTaken && (await isAsLeft(step, atSource));
    if (!now.exists) return isBack ? 'needless' : 'gone';
    if (!(await isAsLeft(step, now))) return isBack && !step.isFinished ? 'needless' : 'changed';
    return isTaken ? 'taken' : undefined;
  }

  #at(real: string): Entry {
    return this.#preview?.at(real) ?? new Entry(real);
  }

  /** Passes a recorded path through the fence as it is now, with the disk as the steps undone so far have left it. */
  #resolve(real: string): ResolvedPath {
    const found = this.#change.fence.resolve(real, 'entry');
    if (this.#preview || isVariant(found.real, real)) return new ResolvedPath(real, real, 'entry');
    throw new ToolError('conflict', `A link has taken the place of a folder of ${quote(real)}.`);
  }

  #explain(error: unknown, { path: real }: Step): ToolError {
    this.#change.signal?.throwIfAborted();
    const explained = fileError(error, new ResolvedPath(real, real, 'entry'), this.#change.fence);
    if (explained instanceof ToolError) return explained;
    throw explained;
  }
}

/** Edits of different files can be undone side by side, so that they share their flushes. Other steps go one by one. */
function* independentGroups(steps: Step[]): Generator<Step[]> {
  const group = new Map<string, Step>();
  for (const step of steps) {
    const stats = step.action === 'edited' ? new Entry(step.path).stats : undefined;
    const isPlainEdit = stats?.isFile() === true && stats.nlink === 1;
    const key = foldPath(step.path);
    if (!isPlainEdit || group.has(key) || group.size === MAX_GROUP_STEPS) {
      yield [...group.values()];
      group.clear();
    }
    if (isPlainEdit) group.set(key, step);
    else yield [step];
  }
  yield [...group.values()];
}

/** A file is moved by a link and an unlink, so a kill can leave it with both names. */
function isHalfMoved({ isFinished, path, from }: Step): boolean {
  if (isFinished || from === undefined || isVariant(from, path)) return false;
  return attempt(() => inodeOf(from) === inodeOf(path)) ?? false;
}

async function moveBack(change: Change, route: Route): Promise<void> {
  // As for any caller, a name that differs only in case or accents may stand for the file itself.
  const resolved = change.fence.resolve(route.destination.real, 'entry');
  const destination = resolved.real === route.source.real ? resolved : route.destination;
  await move(change, { ...route, destination, parked: route.parked && (route.parked === 'from' ? 'path' : 'from') });
}

async function isAsBefore(version: Version, now: Entry): Promise<boolean> {
  const before = entryBefore(version, now);
  return (now.isFolder || now.size === before.size) && (await fingerprintOf(now)) === (await fingerprintOf(before));
}
