import { execFile } from 'node:child_process';
import { statfs } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import type { CallContext } from '../../core/operation.js';
import { Reply } from '../../core/result.js';
import { formatBytes } from '../../core/text.js';
import type { GetSystemStatsArgs, GetSystemStatsResult } from '../../generated/basics.js';
import { Workspace } from '../../workspace/workspace.js';

export default async function getSystemStats(
  _: GetSystemStatsArgs,
  { host, signal }: CallContext,
): Promise<Reply<GetSystemStatsResult>> {
  const workspace = host.service(Workspace);
  const [folder = path.parse(process.execPath).root] = await workspace.folders();
  const { bsize, blocks, bavail } = await statfs(folder);
  const stats: GetSystemStatsResult = {
    os: `${os.type()} ${os.release()} (${os.arch()})`,
    cpu: {
      model: os.cpus()[0]?.model.trim(),
      cores: os.availableParallelism(),
      // Windows has no load average, and Node gives zeros for it.
      load_average: process.platform === 'win32' ? undefined : os.loadavg().map((load) => Number(load.toFixed(2))),
    },
    memory: await memoryStats(signal),
    disk: { path: folder, total_bytes: blocks * bsize, available_bytes: bavail * bsize },
    uptime_seconds: Math.round(os.uptime()),
  };
  return new Reply(describe(stats), stats);
}

function describe({ os, cpu, memory, disk, uptime_seconds: uptime }: GetSystemStatsResult): string {
  const space = ({ available_bytes, total_bytes }: GetSystemStatsResult['memory']): string =>
    `${formatBytes(available_bytes)} available of ${formatBytes(total_bytes)}`;
  return [
    `OS: ${os}`,
    `CPU: ${cpu.model ?? 'model unknown'}, ${cpu.cores} cores`,
    `Load (1, 5, 15 min): ${cpu.load_average?.join(', ') ?? 'not kept by this OS'}`,
    `Memory: ${space(memory)}`,
    `Disk (${disk.path}): ${space(disk)}`,
    `Uptime: ${Math.floor(uptime / 86_400)} d ${Math.floor(uptime / 3600) % 24} h ${Math.floor(uptime / 60) % 60} min`,
  ].join('\n');
}

/** Counts reclaimable memory, such as the file cache, as available, and honours a container's limit. */
async function memoryStats(signal: AbortSignal): Promise<GetSystemStatsResult['memory']> {
  const total = Math.min(os.totalmem(), process.constrainedMemory() || Infinity);
  if (process.platform === 'darwin') return { total_bytes: total, available_bytes: await availableOnMac(signal) };
  return { total_bytes: total, available_bytes: total < os.totalmem() ? process.availableMemory() : os.freemem() };
}

/** On macOS, `os.freemem()` counts only unused pages, not reclaimable ones. */
async function availableOnMac(signal: AbortSignal): Promise<number> {
  const { stdout } = await promisify(execFile)('/usr/sbin/sysctl', ['-n', 'kern.memorystatus_level'], { signal });
  return Math.round((os.totalmem() * Number(stdout)) / 100);
}
