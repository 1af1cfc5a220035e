import { homedir } from 'node:os';
import path from 'node:path';
import { entryFile } from '../../system/install.js';
import { ProcessPool } from '../../system/process/pool.js';
import { expandHome } from '../../workspace/paths.js';
import { IDLE_SECONDS, MAX_CONCURRENT_QUERIES, type Engine, type ResultSet, type SqlQuery } from '../driver.js';
import type { FileAddress } from '../url.js';
import { sqliteCatalog } from './catalog.js';

export interface SqliteRequest {
  file: string;
  query: SqlQuery;
}

/** The driver is synchronous and cannot be interrupted, so each query runs in a child process that can be killed. */
export default {
  title: 'SQLite',
  catalog: sqliteCatalog,
  open(address, host) {
    const file = path.resolve(expandHome(address.file, homedir()));
    const children = new ProcessPool<SqliteRequest, ResultSet>(host, {
      file: entryFile('sqlite'),
      name: 'The SQLite process, which may use 1 GB of memory,',
      nodeFlags: ['--expose-gc'],
      maxProcesses: MAX_CONCURRENT_QUERIES,
      idleSeconds: IDLE_SECONDS,
    });
    return (query, signal) => children.call({ file, query }, { signal });
  },
} satisfies Engine<FileAddress>;
