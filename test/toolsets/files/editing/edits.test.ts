import { expect, test } from '@jest/globals';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { Pacer } from '../../../../src/core/concurrency.js';
import { applyEdits } from '../../../../src/toolsets/files/editing/apply-edits.js';
import { diffAround } from '../../../../src/toolsets/files/editing/diff.js';

const textOf = (pieces, limits) => fc.array(fc.constantFrom(...pieces), limits).map((parts) => parts.join(''));
const edited = (text, edits) => applyEdits(Buffer.from(text), edits, new Pacer());
const toLf = (text) => text.replaceAll('\r\n', '\n');

test('an edit changes no byte outside its match, whatever the line endings', async () => {
  const pieces = ['a', ' ', '\t', 'é', 'e\u0301', '😀', '\n', '\r\n', '\rx', '\ufeff', '$&', '$1', '\\'];
  const text = textOf(pieces, { maxLength: 12 });
  const changesOnlyItsMatch = async (before, inner, after, newText) => {
    const edits = [{ oldText: `<${toLf(inner)}>`, newText: `[${toLf(newText)}]` }];
    const { text: bytes } = await edited(`${before}<${inner}>${after}`, edits);
    const [, start, middle, end] = /^(.*)\[(.*)\](.*)$/s.exec(bytes.toString());
    expect([start, toLf(middle), end]).toEqual([before, toLf(newText), after]);
    // It brings in no kind of ending that the file lacked.
    const endingsIn = (some) => [...new Set(some.match(/\r?\n/g) ?? ['\n'])];
    if (middle.includes('\n'))
      expect(endingsIn(before + inner + after)).toEqual(expect.arrayContaining(endingsIn(middle)));
  };
  await fc.assert(fc.asyncProperty(text, text, text, text, changesOnlyItsMatch), { seed: 3, numRuns: 500 });
});

test('several edits give what replacing in turn gives, and the diff leads from the old text to it', async () => {
  const pieces = ['a', 'b', 'é', '\n', 'ab\n', '\n1\n2\n3\n4\n5\n6\n7\n'];
  const edit = fc.record({
    oldText: textOf(pieces, { minLength: 1, maxLength: 2 }),
    newText: textOf(pieces, { maxLength: 3 }),
    replaceAll: fc.constant(true),
  });
  const agrees = async (original, candidates) => {
    let expected = original;
    const edits = candidates.filter(({ oldText, newText }) => {
      if (!expected.includes(oldText)) return false;
      expected = expected.split(oldText).join(newText);
      return true;
    });
    fc.pre(expected !== original && expected.length < 400);
    const { text, spans } = await edited(original, edits);
    expect(text.toString()).toBe(expected);
    const diff = diffAround(Buffer.from(original), text, spans, Infinity);
    expect(applyPatch(original, `--- a\n+++ b\n${diff.join('\n')}\n`)).toBe(expected);
    for (const [index, line] of diff.entries()) {
      const start = /^@@ -\S+ \+(\d+),[1-9]/.exec(line)?.[1];
      const first = start && diff.slice(index).find((later) => /^[ +]/.test(later));
      if (first) expect(first.slice(1)).toBe(expected.split('\n')[start - 1]);
    }
  };
  const original = textOf(pieces, { maxLength: 40, size: 'max' });
  await fc.assert(fc.asyncProperty(original, fc.array(edit, { minLength: 1, maxLength: 4 }), agrees), {
    seed: 3,
    numRuns: 500,
  });
});

test('edits with more matches than a diff can show, which outgrow their buffer, are all made', async () => {
  const original = 'a b\n'.repeat(50_000);
  const { text, spans, replacements } = await edited(original, [
    { oldText: 'a', newText: 'a long word', replaceAll: true },
    { oldText: 'b', newText: '', replaceAll: true },
  ]);
  expect(text.equals(Buffer.from('a long word \n'.repeat(50_000)))).toBe(true);
  expect([replacements, spans.length]).toEqual([100_000, 20_000]);
  expect(spans.reduce((sum, { growth }) => sum + growth, 0)).toBe(text.length - original.length);
});

test('edits that outgrow their buffers, and shrink again, keep the rest of the text', async () => {
  const long = 'x'.repeat(200_000);
  const { text } = await edited('a b c d e', [
    { oldText: 'a', newText: 'A' },
    { oldText: 'b', newText: long },
    { oldText: 'c', newText: long.toUpperCase() },
    { oldText: long, newText: 'B' },
    { oldText: 'e', newText: 'E' },
  ]);
  expect(text.toString()).toBe(`A B ${long.toUpperCase()} d E`);
});
