const WINDOW = 256;
/** A boundary this near the end of a window might not be one in the whole text. */
const MARGIN = 48;

/** The segments of a text of any length. On Node 20 each step of a segmenter copies its input, so it gets short windows. */
export function* segmentsOf(text: string, segmenter: Intl.Segmenter): Generator<Intl.SegmentData> {
  for (let start = 0, size = WINDOW; start < text.length;) {
    const trusted = start + size >= text.length ? text.length : start + size - MARGIN;
    const windowStart = start;
    for (const piece of segmenter.segment(text.slice(start, start + size))) {
      if (start + piece.segment.length > trusted) break;
      yield piece;
      start += piece.segment.length;
      // A window that grew for one long segment is too dear for the short ones after it.
      if (size > WINDOW) break;
    }
    size = start === windowStart ? size * 2 : WINDOW;
  }
}
