import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { connect } from '../../support/server.js';

let analyze;
beforeAll(async () => {
  const { call } = await connect();
  analyze = async (text) => (await call('analyze_text', { text })).data;
});

test.each([
  ['', 0, 0, 0, 0],
  [' \r\n ', 0, 3, 0, 0],
  ["Hello, world! It's here.", 4, 24, 2, 4.5],
  ['cafe\u0301 👨‍👩‍👧 🇮🇩', 3, 8, 1, 2],
  ['我喜欢猫。你呢？', 8, 8, 2, 1],
  ['ok 👍 !', 3, 6, 1, 1.33],
  ['(mother-in-law)', 1, 15, 1, 13],
  ['ฉันรักแมว', 3, 7, 1, 2.33],
  ['مرحبا بالعالم. كيف حالك؟', 4, 24, 2, 4.75],
  ['यह घर है। वह आम है।', 6, 17, 2, 1.67],
])('counts %j', async (text, word_count, char_count, sentence_count, avg_word_length) => {
  expect(await analyze(text)).toEqual({ word_count, char_count, sentence_count, avg_word_length });
});

test.each([
  ['Dr. Smith paid $3.50 at example.com. Then J. K. Rowling left.', 2],
  ['It was on Dec. 25, 2020.', 1],
  ['The U.S. Army is big.', 1],
  ['She moved to the U.S. It was hard.', 2],
  ['Gen. Lee has a Ph.D. in maths.', 1],
  ['「行こう。」と彼は言った。', 1],
  ['「行こう。」彼は言った。', 2],
  ['first one. second one. third', 3],
  ['A line that is\nwrapped at the margin by\nAnna.', 1],
  ['Title\n\nBody text.', 2],
  ['Steps:\n- mix\n- bake', 3],
  ['1. Mix it.\n2. Bake it.', 2],
  ['"Why?" she asked. Well... maybe. Really?!', 3],
  ['Apples, pears etc. are fruit, e.g. Gala. So am I. We met at 5 p.m. on Monday.', 3],
])('finds the sentences of %j', async (text, sentences) => {
  expect((await analyze(text)).sentence_count).toBe(sentences);
});

// The counts are LibreOffice Writer's, but for Korean, which it counts by spaces only in text marked as Korean.
test.each([
  ['mother-in-law', 1],
  ['one—two–three - four — five', 6],
  ['a/b and/or 3.14 $5 example.com/x?y=1 ... !', 7],
  ['「行こう。」と彼は言った。', 13],
  ['iPhone手机15是good, ok', 7],
  ['한국어 단어 세기', 3],
])('%j has %d words', async (text, words) => {
  expect((await analyze(text)).word_count).toBe(words);
});

test('a long text gets the count of characters that one pass of the segmenter gives', async () => {
  const pieces = [
    'word',
    "don't",
    '3.14',
    ' ',
    '. ',
    '\r\n',
    'e\u0301',
    '👨‍👩‍👧',
    '🇮🇩',
    '한국어 ',
    '我喜欢猫。',
    'x'.repeat(300),
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 300, size: 'max' }).map((parts) => parts.join(''));
  const segments = (text, granularity) => [...new Intl.Segmenter('en', { granularity }).segment(text)];
  const sameCounts = async (text) => {
    expect((await analyze(text)).char_count).toBe(segments(text, 'grapheme').length);
  };
  await fc.assert(fc.asyncProperty(texts, sameCounts), { seed: 1, numRuns: 30 });
});

test('half a million characters are counted within the deadline, whatever they are', async () => {
  expect(await analyze('One two. '.repeat(55_000))).toMatchObject({ word_count: 110_000, sentence_count: 55_000 });
  expect(await analyze(`${'a'.repeat(400_000)}${' b'.repeat(50_000)}`)).toMatchObject({ word_count: 50_001 });
  expect(await analyze(`${' '.repeat(250_000)}${'.'.repeat(250_000)}`)).toMatchObject({ char_count: 500_000 });
});
