import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import type { Socket } from 'node:net';
import path from 'node:path';
import { once } from '../../core/once.js';
import type { Host } from '../host.js';

/** The time that a program gets to remove its lock files before it is killed outright. */
const GRACE_MS = 500;

/** Keeps the last line that it was sent, a list of process groups, and ends those when its input closes. */
const REAPER = `while read -r line; do groups=$line; done
[ -n "$groups" ] && kill -s TERM -- $groups && sleep 1 && kill -s KILL -- $groups`;

const windows = process.platform === 'win32';

export function systemProgram(name: string): string {
  return path.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);
}

/** Every process that Pegboard has running. None outlives it, however it ends. */
export class Children {
  /** Each with a promise of its exit. */
  readonly #running = new Map<ChildProcess, Promise<unknown>>();
  readonly #reaper = once(startReaper);

  constructor(host: Host) {
    host.onClose(() => Promise.all([...this.#running.keys()].map((child) => this.stop(child))));
  }

  /** In a session of its own, a child can be ended with all that it started, and has no terminal to prompt on. */
  start(file: string, args: readonly string[], options: SpawnOptions): ChildProcess {
    const child = spawn(file, args, { ...options, detached: !windows, windowsHide: true });
    if (child.pid === undefined) return child;
    const exited = new Promise((resolve) => child.once('exit', resolve)).then(() => {
      this.#running.delete(child);
      this.#tellReaper();
    });
    this.#running.set(child, exited);
    this.#tellReaper();
    return child;
  }

  /** Ends `child` and its descendants. */
  async stop(child: ChildProcess): Promise<void> {
    const exited = this.#running.get(child);
    if (!exited) return;
    signalTree(child, 'SIGTERM');
    const timer = setTimeout(() => signalTree(child, 'SIGKILL'), GRACE_MS);
    await exited;
    clearTimeout(timer);
    if (!windows) signalTree(child, 'SIGKILL');
  }

  /** Windows needs no reaper: Node puts its children in a job that ends with it. */
  #tellReaper(): void {
    if (!windows) this.#reaper()?.write(`${[...this.#running.keys()].map(({ pid }) => `-${pid}`).join(' ')}\n`);
  }
}

export const children = (host: Host): Children => new Children(host);

/** A killed server runs no handler, and a spinning child notices nothing, so a third process watches. */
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
