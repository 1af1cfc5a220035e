import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import type { Socket } from 'node:net';
import path from 'node:path';
import { lazy } from '../../core/concurrency.js';
import type { Host } from '../../core/host.js';

/** The time between SIGTERM and SIGKILL, in which a program can remove its lock files. */
const GRACE_MS = 500;

/**
 * A shell script that remembers the last line on its stdin, a list of `PGID:SECONDS`. When stdin closes, because the
 * server has died, it gives each process group that many seconds and then kills it.
 */
const REAPER = `while read -r line; do children=$line; done
for child in $children; do (
  group=-\${child%:*} seconds=\${child#*:}
  while [ $seconds -gt 0 ] && kill -s 0 -- $group; do sleep 1; seconds=$((seconds - 1)); done
  kill -s TERM -- $group && sleep 1 && kill -s KILL -- $group
) & done`;

const windows = process.platform === 'win32';

export function systemProgram(name: string): string {
  return path.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);
}

interface StartOptions extends SpawnOptions {
  /** The whole seconds that the child gets to end by itself before it is sent a signal. */
  finishSeconds?: number;
}

/** Tracks every child process, so that none outlives the server, even if the server is killed. */
export class ChildProcesses {
  readonly #running = new Map<ChildProcess, { exited: Promise<unknown>; finishSeconds: number }>();
  readonly #reaper = lazy(startReaper);

  constructor(host: Host) {
    host.onClose(() => Promise.all([...this.#running.keys()].map((child) => this.stop(child))));
  }

  /** The child leads a new session, so its whole process group can be killed and it has no terminal to prompt on. */
  start(file: string, args: readonly string[], { finishSeconds = 0, ...options }: StartOptions): ChildProcess {
    const child = spawn(file, args, { ...options, detached: !windows, windowsHide: true });
    if (child.pid === undefined) return child;
    const exited = new Promise((resolve) => child.once('exit', resolve)).then(() => {
      this.#running.delete(child);
      this.#updateReaper();
    });
    this.#running.set(child, { exited, finishSeconds });
    this.#updateReaper();
    return child;
  }

  /** Ends `child` and its descendants. */
  async stop(child: ChildProcess): Promise<void> {
    const running = this.#running.get(child);
    if (!running) return;
    let timer: NodeJS.Timeout | undefined;
    const terminate = (): void => {
      signalTree(child, 'SIGTERM');
      timer = setTimeout(() => signalTree(child, 'SIGKILL'), GRACE_MS);
    };
    if (running.finishSeconds > 0) timer = setTimeout(terminate, running.finishSeconds * 1000);
    else terminate();
    await running.exited;
    clearTimeout(timer);
    if (!windows) signalTree(child, 'SIGKILL');
  }

  /** Windows needs no reaper: Node puts its children in a job object that ends with the parent. */
  #updateReaper(): void {
    if (windows) return;
    const groups = [...this.#running].map(([{ pid }, { finishSeconds }]) => `${pid}:${finishSeconds}`);
    this.#reaper()?.write(`${groups.join(' ')}\n`);
  }
}

/** After SIGKILL the server runs no handler, and a busy child does not notice, so a separate process cleans up. */
function startReaper(): Socket | undefined {
  const reaper = spawn('/bin/sh', ['-c', REAPER], { cwd: '/', detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  reaper.on('error', () => {}).unref();
  return (reaper.stdin as Socket | undefined)?.on('error', () => {}).unref();
}

function signalTree(child: ChildProcess, signal: NodeJS.Signals): void {
  if (windows) {
    const args = ['/pid', String(child.pid), '/t', '/f'];
    spawn(systemProgram('taskkill.exe'), args, { stdio: 'ignore', windowsHide: true }).on('error', () => child.kill());
    return;
  }
  try {
    process.kill(-child.pid!, signal);
  } catch {
    // The group has ended already.
  }
}
