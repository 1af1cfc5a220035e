import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LineParser } from '../../../../src/toolsets/files/search/line-parser.js';

const text = (...characters) => fc.string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength: 60 });
const line = fc.record({
  key: text('a', '1', ':', '-', '\n', '語'),
  number: fc.integer({ min: 1 }),
  matches: fc.boolean(),
  text: text('a', '1', ':', '\0', '語'),
});

function readInChunks(output, size) {
  const reader = new LineParser();
  const lines = [];
  for (let at = 0; at < output.length; at += size) lines.push(...reader.read(output.subarray(at, at + size)));
  return lines;
}

test('lines are read the same wherever the output is split', () => {
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 200 }), fc.constantFrom('\n', '\r\n'), (lines, size, end) => {
      const printed = lines.map(
        ({ key, number, matches, text }) => `./${key}\0${number}${matches ? ':1:' : '-'}${text}${end}`,
      );
      expect(readInChunks(Buffer.from(printed.join('')), size)).toEqual(
        lines.map((line) => ({ ...line, text: line.text.replace(/\0+/g, '␀') })),
      );
    }),
    { seed: 1 },
  );
});

test('what is shown of a long line holds its match, and marks each cut', () => {
  fc.assert(
    fc.property(fc.nat(400), fc.nat(400), fc.integer({ min: 1, max: 900 }), (before, after, size) => {
      const whole = `<${'語'.repeat(before)}HIT${'é'.repeat(after)}>`;
      const [{ text }] = readInChunks(Buffer.from(`./a\u00001:${before * 3 + 2}:${whole}\r\n`), size);
      expect(text).toMatch(/^[<…]語*HITé*[>…]$|>…$/);
      expect(Buffer.byteLength(text)).toBeLessThan(410);
    }),
    { seed: 1 },
  );
});
