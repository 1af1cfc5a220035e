import { homedir } from 'node:os';
import path from 'node:path';
import { entryFile } from '../../system/install.js';
import { ProcessPool } from '../../system/process/pool.js';
import { expandHome } from '../../workspace/paths.js';
import { IDLE_SECONDS, QUERIES_AT_ONCE, type Engine, type Query, type Rows } from '../driver.js';
import type { FileAddress } from '../url.js';
import { catalog } from './catalog.js';

export interface Request {
  file: string;
  query: Query;
}

/** The library blocks its thread and cannot be interrupted, so each query runs in a process that can be killed. */
export default {
  title: 'SQLite',
  catalog,
  open(address, host) {
    const file = path.resolve(expandHome(address.file, homedir()));
    const children = new ProcessPool<Request, Rows>(host, {
      file: entryFile('sqlite'),
      name: 'The SQLite process, which may use 1 GB of memory,',
      nodeFlags: ['--expose-gc'],
      maxProcesses: QUERIES_AT_ONCE,
      idleSeconds: IDLE_SECONDS,
    });
    return (query, signal) => children.call({ file, query }, { signal });
  },
} satisfies Engine<FileAddress>;
