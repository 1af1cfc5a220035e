import { buildSync } from 'esbuild';
import path from 'node:path';
import { Host } from '../../../src/core/host.js';
import { onCleanup } from '../../support/cleanup.js';
import { tempFolder } from '../../support/folders.js';
import { projectFolder } from '../../support/server.js';

export function newHost(env = process.env) {
  const host = new Host({}, env, { flush() {} });
  onCleanup(() => host.close());
  return host;
}

/** A runnable file made of `source`, which may import from `./src`. */
export function program(source) {
  const outfile = path.join(tempFolder(), 'program.cjs');
  buildSync({ stdin: { contents: source, resolveDir: projectFolder }, bundle: true, platform: 'node', outfile });
  return outfile;
}
