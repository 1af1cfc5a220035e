import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Pacer } from '../../../../src/core/concurrency.js';
import { findBytes } from '../../../../src/toolsets/files/editing/find-bytes.js';

test('repetitive needles of any length are found where indexOf finds them, across slices too', async () => {
  const runs = (most) =>
    fc
      .array(fc.tuple(fc.constantFrom('a', 'b', 'ab'), fc.constantFrom(1, 2, 125, 250, 300)), {
        minLength: 1,
        maxLength: most,
      })
      .map((parts) => parts.map(([text, times]) => text.repeat(times)).join(''));
  const padding = fc.oneof(fc.constant(0), fc.integer({ min: 261_000, max: 262_200 }));
  const agrees = async (pad, body, needle, overlapping) => {
    const text = Buffer.from('-'.repeat(pad) + body + needle + body);
    const expected = [];
    for (let at = text.indexOf(needle); at !== -1; at = text.indexOf(needle, at + (overlapping ? 1 : needle.length))) {
      expected.push(at);
    }
    expect(await findBytes(text, Buffer.from(needle), { limit: Infinity, overlapping }, new Pacer())).toEqual(expected);
  };
  await fc.assert(fc.asyncProperty(padding, runs(8), runs(3), fc.boolean(), agrees), { seed: 1, numRuns: 300 });
});
