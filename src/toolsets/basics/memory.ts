import { execFile } from 'node:child_process';
import os from 'node:os';
import { promisify } from 'node:util';
import type { GetSystemStatsResult } from '../../generated/basics.js';

/** Counts what the OS would give up on demand, such as its file cache, as available, and honours a container's limit. */
export async function memoryStats(signal: AbortSignal): Promise<GetSystemStatsResult['memory']> {
  const total = Math.min(os.totalmem(), process.constrainedMemory() || Infinity);
  if (process.platform === 'darwin') return { total_bytes: total, available_bytes: await availableOnMac(signal) };
  return { total_bytes: total, available_bytes: total < os.totalmem() ? process.availableMemory() : os.freemem() };
}

/** On macOS, Node counts only the pages that hold nothing at all. */
async function availableOnMac(signal: AbortSignal): Promise<number> {
  const { stdout } = await promisify(execFile)('/usr/sbin/sysctl', ['-n', 'kern.memorystatus_level'], { signal });
  return Math.round((os.totalmem() * Number(stdout)) / 100);
}
