const WINDOW = 256;
/** A boundary this near the end of a window might not be one in the whole text. */
const MARGIN = 48;

/**
 * A possible sentence break: terminal punctuation with any brackets or quotes after it, a blank line, or a list item.
 */
const SENTENCE_BREAK =
  /(?<marks>\p{Sentence_Terminal}{1,20})[\p{Pe}\p{Pf}"']{0,5}(?<gap>\s{0,20})|\n[ \t]{0,20}(?:\r?\n|[-*•] )/gu;
const TITLE_OR_INITIAL = /(?:^|[^\p{L}.'’])(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Sr|Sra|Mme|vs|cf|e\.g|i\.e|(?!I)\p{Lu})$/u;
const ABBREVIATION = /(?:^|\P{L})(?:\p{L}|etc|approx|Inc|Ltd|Co|Jr|al|No|Fig|pp)$/u;

/** The segments of a text of any length. On Node 20 each step of a segmenter copies its input, so it gets short windows. */
export function* segmentsOf(text: string, segmenter: Intl.Segmenter): Generator<Intl.SegmentData> {
  for (let start = 0, size = WINDOW; start < text.length;) {
    const trusted = start + size >= text.length ? text.length : start + size - MARGIN;
    const windowStart = start;
    for (const piece of segmenter.segment(text.slice(start, start + size))) {
      if (start + piece.segment.length > trusted) break;
      yield piece;
      start += piece.segment.length;
      // After a window grew for one long segment, go back to a short one: each step copies the whole window.
      if (size > WINDOW) break;
    }
    size = start === windowStart ? size * 2 : WINDOW;
  }
}

/**
 * Yields each sentence. `Intl.Segmenter` will not do here: it ends one at every line break and after "Dr.", and
 * none before a lower-case letter.
 */
export function* sentencesOf(text: string): Generator<string> {
  let start = 0;
  for (const match of text.matchAll(SENTENCE_BREAK)) {
    const end = match.index + match[0].length;
    if (!endsSentence(text.slice(Math.max(0, match.index - 8), match.index), match, text.charAt(end))) continue;
    const sentence = text.slice(start, end);
    if (isSentence(sentence)) yield sentence;
    start = end;
  }
  if (isSentence(text.slice(start))) yield text.slice(start);
}

function endsSentence(before: string, match: RegExpExecArray, next: string): boolean {
  const { marks, gap = '' } = match.groups!;
  if (marks === undefined || /\n\s*\n/.test(gap)) return true;
  const goesOn = /[\p{Ll}\d]/u.test(next);
  // As in 3.14, example.com and ?page=2.
  if (gap === '' && /[.?!]$/.test(marks) && /[!-~]/.test(next)) return false;
  // As in: "Why?" she asked. Or: well... maybe.
  if (goesOn && (match[0].length > marks.length + gap.length || marks.startsWith('..'))) return false;
  return marks !== '.' || !(TITLE_OR_INITIAL.test(before) || (goesOn && ABBREVIATION.test(before)));
}

/** A list item's number, such as "1. ", is not a sentence. */
function isSentence(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text) && !/^\s*\d{1,3}\.\s+$/.test(text);
}
