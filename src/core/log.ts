import type { Writable } from 'node:stream';

const FLUSH_MS = 100;
const MAX_UNREAD_BYTES = 1024 * 1024;

export interface Log {
  /** For routine lines, which are written together a moment later. */
  info(message: string): void;
  warn(message: string): void;
  flush(): void;
}

/** Lines for stderr. They must hold no argument values, results or secrets. */
export function createLog(open: () => Writable): Log {
  let pending: [time: number, level: string, message: string][] = [];

  function flush(): void {
    if (pending.length === 0) return;
    const lines = pending.map(([time, level, message]) => `${new Date(time).toISOString()} ${level} ${message}\n`);
    pending = [];
    const stream = open();
    // A client that never reads stderr must not make the buffer grow without end.
    if (stream.writableLength < MAX_UNREAD_BYTES) stream.write(lines.join(''));
  }

  return {
    info(message) {
      if (pending.push([Date.now(), 'info', message]) === 1) setTimeout(flush, FLUSH_MS).unref();
    },
    warn(message) {
      pending.push([Date.now(), 'warn', message]);
      flush();
    },
    flush,
  };
}
