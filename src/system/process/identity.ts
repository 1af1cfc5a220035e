import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { lazy } from '../../core/concurrency.js';
import { attempt, codeOf } from '../../core/errors.js';

/** A PID is meaningful only on one machine and in one PID namespace. */
const pidNamespace = lazy(() =>
  createHash('sha256')
    .update(`${hostname()} ${attempt(() => readlinkSync('/proc/self/ns/pid'))}`)
    .digest('hex')
    .slice(0, 8),
);

/** Identifies a running process, in a form safe for a file name, so that another process can call `isRunning` on it. */
export function processIdentity(pid: number): string {
  return `${pidNamespace()}-${pid}-${statusOf(pid)?.startTime ?? 0}`;
}

/** Undefined for a process of another machine or container, which cannot be seen from here. */
export function isRunning(identity: string): boolean | undefined {
  const [namespace, pid, startTime] = identity.split('-');
  if (namespace !== pidNamespace()) return undefined;
  const status = statusOf(Number(pid));
  if (status) return !status.isZombie && status.startTime === startTime;
  try {
    // Signal 0 only asks whether the process exists.
    return process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Linux only. The start time distinguishes a process from a later one that reuses its PID. */
function statusOf(pid: number): { isZombie: boolean; startTime: string | undefined } | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields && { isZombie: fields[0] === 'Z', startTime: fields[19] };
}
