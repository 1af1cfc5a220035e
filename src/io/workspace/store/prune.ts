import { readdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { Pace } from '../../../core/pace.js';
import { KEPT_DAYS, MOST_BYTES, parseName, type Version } from './layout.js';

const DAY_MICROS = 24 * 3600e6;
const BLOCK_BYTES = 4096;

/** A full store is pruned to below its limit, so that it is not read through again at every save. */
export const SLACK_BYTES = MOST_BYTES / 16;

export function weightOf({ bytes }: Version): number {
  return Math.max(bytes, BLOCK_BYTES);
}

/** Removes what is too old, and then the oldest until the rest fit. Returns the weight of what is left. */
export async function prune(root: string): Promise<number> {
  const now = Date.now() * 1000;
  const pace = new Pace(undefined);
  // By the minute, so that no one sort takes long, however many there are.
  const minutes = new Map<number, Version[]>();
  let [weight, left] = [0, 0];
  for (const shard of (await readdir(root)).filter((name) => /^[\da-f]{2}$/.test(name))) {
    for (const version of await sweep(path.join(root, shard), now, pace)) {
      const minute = Math.floor(version.time / 60e6);
      if (!minutes.get(minute)?.push(version)) minutes.set(minute, [version]);
      weight += weightOf(version);
      left++;
    }
  }
  if (weight <= MOST_BYTES) return weight;

  for (const [, versions] of [...minutes].sort(([a], [b]) => a - b)) {
    for (const version of versions.sort((a, b) => a.time - b.time)) {
      // The newest always stays.
      if (weight <= MOST_BYTES - SLACK_BYTES || --left === 0) return weight;
      await discard(version.file);
      weight -= weightOf(version);
    }
  }
  return weight;
}

/** Clears one shard of expired versions and of what a killed server left, and returns the rest. */
async function sweep(shard: string, now: number, pace: Pace): Promise<Version[]> {
  const names = await readdir(shard);
  const kept: Version[] = [];
  const unusedLabels = new Set(names.filter((name) => name.endsWith('.path')));
  for (const name of names) {
    const version = parseName(shard, name);
    const unfinished = name.endsWith('.part') ? parseName(shard, name.slice(0, -'.part'.length)) : undefined;
    if (version && now - version.time <= KEPT_DAYS * DAY_MICROS) {
      kept.push(version);
      unusedLabels.delete(`${version.key}.path`);
    } else if (version || (unfinished && now - unfinished.time > DAY_MICROS)) {
      await discard(path.join(shard, name));
    }
    if (pace.isDue) await pace.rest();
  }
  for (const label of unusedLabels) await discard(path.join(shard, label));
  return kept;
}

/** Renames first, so that a folder is never offered half removed. Another server may be doing the same. */
async function discard(file: string): Promise<void> {
  const going = file.endsWith('.part') || file.endsWith('.path') ? file : `${file}.part`;
  await rename(file, going)
    .then(() => rm(going, { recursive: true, force: true }))
    .catch(() => {});
}
