import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder } from './folders.js';

/** For a server started with `env`, `Date.now()` stands still until `advance`. Its timers run as usual. */
export function stoppedClock() {
  const folder = tempFolder({
    now: String(Date.now()),
    'clock.cjs': `Date.now = () => Number(require('node:fs').readFileSync(__dirname + '/now', 'utf8'));`,
  });
  const at = (name) => path.join(folder, name);
  return {
    env: { NODE_OPTIONS: `--require ${at('clock.cjs')}` },
    now: () => Number(readFileSync(at('now'), 'utf8')),
    advance(seconds) {
      writeFileSync(at('next'), String(this.now() + seconds * 1000));
      renameSync(at('next'), at('now'));
    },
  };
}
