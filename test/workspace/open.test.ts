import { expect, test } from '@jest/globals';
import { statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { outwaitClockTick, stampOf } from '../../src/workspace/open.js';
import { tempFolder } from '../support/folders.js';

test('once the clock tick is over, a write of the same size changes the stamp', async () => {
  const file = path.join(tempFolder(), 'a');
  for (let round = 0; round < 10; round++) {
    writeFileSync(file, '1');
    const stats = statSync(file);
    await outwaitClockTick(stats, new AbortController().signal);
    writeFileSync(file, '2');
    expect(stampOf(statSync(file))).not.toBe(stampOf(stats));
  }
});
