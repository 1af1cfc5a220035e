import { setImmediate as yieldToOthers } from 'node:timers/promises';
import type { AnalyzeTextArgs, AnalyzeTextResult } from '../../generated/basics.js';
import type { Context } from './context.js';

export default async function analyzeText({ text }: AnalyzeTextArgs, { signal }: Context): Promise<AnalyzeTextResult> {
  const count = (granularity: 'word' | 'grapheme' | 'sentence'): Intl.SegmentData[] => [
    ...new Intl.Segmenter('en', { granularity }).segment(text),
  ];
  const words = count('word').filter((word) => word.isWordLike);
  await yieldToOthers(undefined, { signal });
  const letters = words.reduce((sum, word) => sum + [...word.segment].length, 0);
  return {
    word_count: words.length,
    char_count: count('grapheme').length,
    sentence_count: count('sentence').length,
    avg_word_length: letters / (words.length || 1),
  };
}
