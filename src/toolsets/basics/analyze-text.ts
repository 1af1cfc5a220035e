import { Pacer } from '../../core/concurrency.js';
import type { CallContext } from '../../core/operation.js';
import type { AnalyzeTextArgs, AnalyzeTextResult } from '../../generated/basics.js';
import { segmentsOf, sentencesOf, wordsOf } from './segmentation.js';

/** Latin, Greek, Cyrillic, kana and common Han, in which each UTF-16 code unit is one grapheme. */
const ONE_UNIT_EACH = /^[\t\n -\u02ff\u0370-\u0482\u3041-\u3096\u30a1-\u30ff\u4e00-\u9fff]*$/;
/** A word without the punctuation around it. */
const INSIDE_PUNCTUATION = /\P{P}(?:.*\P{P})?/su;

export default async function analyzeText(
  { text }: AnalyzeTextArgs,
  { signal, progress }: CallContext,
): Promise<AnalyzeTextResult> {
  const counting = countInSteps(text);
  const pacer = new Pacer(signal);
  for (;;) {
    const step = counting.next();
    if (step.done) return step.value;
    if (!pacer.isDue) continue;
    progress(step.value, text.length);
    await pacer.pause();
  }
}

/** Yields how far it has read after each small step, so that other calls can be served in between. */
function* countInSteps(text: string): Generator<number, AnalyzeTextResult> {
  const graphemes = new Intl.Segmenter('en', { granularity: 'grapheme' });
  const counts = { word_count: 0, char_count: 0, sentence_count: 0 };
  let read = 0;
  function* lengthOf(part: string): Generator<number, number> {
    if (ONE_UNIT_EACH.test(part)) return part.length;
    let length = 0;
    for (const characters = segmentsOf(part, graphemes); !characters.next().done; length++) yield read;
    return length;
  }
  // A word boundary is always a grapheme boundary, so graphemes can be counted word by word.
  for (const { segment } of segmentsOf(text, new Intl.Segmenter('en', { granularity: 'word' }))) {
    counts.char_count += yield* lengthOf(segment);
    yield (read += segment.length);
  }
  let inWords = 0;
  for (const word of wordsOf(text)) {
    counts.word_count++;
    inWords += yield* lengthOf(INSIDE_PUNCTUATION.exec(word)?.[0] ?? word);
    yield read;
  }
  for (const sentences = sentencesOf(text); !sentences.next().done; counts.sentence_count++) yield read;
  return { ...counts, avg_word_length: Math.round((100 * inWords) / (counts.word_count || 1)) / 100 };
}
