import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Pacer } from '../../core/concurrency.js';
import { attempt } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { runProcess, type ProcessOptions, type ProcessResult } from './run.js';

const CHUNK_BYTES = 64 * 1024;

/**
 * As `runProcess`, for a program that makes many small writes, each of which would wake this process through a pipe.
 * Its output goes to temporary files, if they can be made, and from there to `onOutput` and `onErrorOutput`.
 */
export async function runSpooled(host: Host, command: ProcessOptions): Promise<ProcessResult> {
  const [stdout, stderr] = [attempt(openUnnamedFile), attempt(openUnnamedFile)];
  try {
    if (stdout === undefined || stderr === undefined) return await runProcess(host, command);
    const result = await runProcess(host, { ...command, outputFiles: [stdout, stderr] });
    const pacer = new Pacer(command.signal);
    await replay(stdout, command.onOutput, pacer);
    await replay(stderr, command.onErrorOutput, pacer);
    return result;
  } finally {
    for (const fd of [stdout, stderr]) if (fd !== undefined) closeSync(fd);
  }
}

/** It is unlinked at once, so nothing else can open it, and nothing is left behind. */
function openUnnamedFile(): number {
  const file = path.join(tmpdir(), `pegboard-${randomUUID()}`);
  const fd = openSync(file, 'wx+', 0o600);
  unlinkSync(file);
  return fd;
}

async function replay(fd: number, onChunk: ProcessOptions['onOutput'], pacer: Pacer): Promise<void> {
  for (let position = 0; ;) {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    const bytes = readSync(fd, buffer, 0, CHUNK_BYTES, position);
    if (bytes === 0) return;
    onChunk?.(buffer.subarray(0, bytes));
    position += bytes;
    if (pacer.isDue) await pacer.pause();
  }
}
