// Format 1 of the store, as docs/versions.md describes it. Every later release must still read it.
import { createHash } from 'node:crypto';
import path from 'node:path';
import { asSeen } from '../spelling.js';

export const FORMAT = '1';
export const KEPT_DAYS = 7;
export const MOST_BYTES = 1024 ** 3;

export interface Version {
  /** Where it is kept. */
  file: string;
  key: string;
  /** Microseconds since 1970. */
  time: number;
  bytes: number;
  /** The permissions that it had. */
  mode: number;
}

/** The first half is shared by the spellings of a name that look alike, so a deleted file is found by any of them. */
export function keyOf(real: string): string {
  const hash = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);
  return hash(asSeen(real)) + hash(real);
}

export function shardOf(root: string, key: string): string {
  return path.join(root, key.slice(0, 2));
}

/** A name says all that listing and pruning need, so neither opens or looks at a version. */
export function nameOf({ key, time, bytes, mode }: Omit<Version, 'file'>): string {
  return `${key}.${time}.${bytes}.${mode.toString(8)}`;
}

export function parseName(shard: string, name: string): Version | undefined {
  const [, key, time, bytes, mode] = /^([\da-f]{32})\.(\d+)\.(\d+)\.([0-7]+)$/.exec(name) ?? [];
  if (!key || !mode) return undefined;
  return { file: shard + path.sep + name, key, time: Number(time), bytes: Number(bytes), mode: parseInt(mode, 8) };
}

/** What callers name a version by: the time at which it was saved. */
export function idOf({ time }: Version): string {
  const micros = String(time % 1000).padStart(3, '0');
  return new Date(Math.floor(time / 1000)).toISOString().replace('Z', `${micros}Z`);
}
