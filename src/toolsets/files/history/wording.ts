import path from 'node:path';
import { count } from '../../../core/text.js';
import type { Fence } from '../../../workspace/fence.js';
import type { Action, Step } from '../../../workspace/history/journal.js';
import type { Obstacle } from '../../../workspace/history/undo.js';
import { isInside } from '../../../workspace/paths.js';
import { displayPath } from '../listing/output.js';

const DID: Record<Action, string> = {
  created: 'created',
  folder: 'created',
  edited: 'edited',
  appended: 'appended to',
  replaced: 'replaced',
  deleted: 'deleted',
  moved: 'moved',
};

export const OBSTACLES: Record<Obstacle, string> = {
  changed: 'someone else, or a later call, has changed it since',
  interrupted: 'the call was cut short, and the file is neither as before it nor as after',
  taken: 'something else now has its old name',
  gone: 'it is no longer there',
  occupied: 'it is not an empty folder',
  unsaved: 'no version was saved',
  expired: 'its saved version is no longer kept',
  linked: 'it was swapped with a file that cannot go back',
};

/** The shortest path that other tools accept: relative to the first allowed folder, or else absolute. */
export function shownPath({ folders: [first] }: Fence, real: string): string {
  const shown = first !== undefined && isInside(first, real) ? path.relative(first, real) || '.' : real;
  return shown.replaceAll(path.sep, '/').replace(/^~(?=\/|$)/, './~');
}

/** Such as `moved a.txt to b.txt`. */
export function describeStep(fence: Fence, step: Step): string {
  const { action, path, from, undoes } = step;
  const isRestore = undoes !== undefined && ['created', 'edited', 'replaced'].includes(action);
  const source = from === undefined ? '' : `${nameIn(fence, step, from)} to `;
  return `${isRestore ? 'restored' : DID[action]} ${source}${nameIn(fence, step, path)}`;
}

/** What taking a step back does to the disk, such as `moved b.txt back to a.txt`. */
export function describeUndo(fence: Fence, step: Step, dryRun = false): string {
  const { action, path, from } = step;
  const name = nameIn(fence, step, path);
  if (from !== undefined) return `${dryRun ? 'would move' : 'moved'} ${name} back to ${nameIn(fence, step, from)}`;
  if (action === 'created' || action === 'folder') return `${dryRun ? 'would remove' : 'removed'} ${name}`;
  return `${dryRun ? 'would restore' : 'restored'} ${name}`;
}

function nameIn(fence: Fence, { action }: Step, real: string): string {
  return displayPath(shownPath(fence, real) + (action === 'folder' ? '/' : ''));
}

/** Shows a file's two moves in a swap, to a temporary name and on from it, as one. */
export function withoutParking(steps: Step[]): Step[] {
  const parkings = new Map(steps.filter(({ parked }) => parked === 'path').map((step) => [step.path, step]));
  const joined = new Set<Step | undefined>();
  return steps
    .map((step) => {
      const parking = step.parked === 'from' ? parkings.get(step.from!) : undefined;
      joined.add(parking);
      return parking ? { ...step, from: parking.from } : step;
    })
    .filter((step) => !joined.has(step));
}

/** The first `limit` items as indented lines, and a count of the rest. */
export function firstLines<T>(
  items: T[],
  limit: number,
  lineOf: (item: T, index: number) => string,
  hint = '',
): string[] {
  const lines = items.slice(0, limit).map((item, index) => `  ${lineOf(item, index)}`);
  return items.length > limit ? [...lines, `  and ${count(items.length - limit, 'other')}${hint}`] : lines;
}

/** The sentence that tells how to take a batch back. */
export function undoHint(call: string | undefined): string {
  return call === undefined ? '' : ` To undo it, give undo_changes the id ${call}.`;
}
