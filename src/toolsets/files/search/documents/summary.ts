// The last line of a document's searchable text.

/**
 * Begins the summary, and occurs nowhere else. ripgrep is told to find it too, so one run gives all that is needed.
 * Its SIMD prefilter compares only as many bytes as the shortest pattern has, up to four.
 */
export const SUMMARY_MARK = '\x01'.repeat(4);

export type Failure = 'encrypted' | 'corrupt' | 'tooLarge' | 'tooSlow' | 'archive' | 'binary';

/** It comes last, so a text that has one is complete. */
export interface Summary {
  /** Each part's first line and its label. A section, which read_file cannot select, also has that line's `offset`. */
  parts?: [firstLine: number, label?: string, offset?: number][];
  softWrapped?: boolean;
  scannedPages?: number;
  /** Whether a part's text is missing or doubtful, for another reason than being a scan. */
  incomplete?: boolean;
  hasEntries?: boolean;
  failure?: Failure;
  /** For a failure that may pass: when to try again, in milliseconds since 1970. */
  retryAt?: number;
}

/** By itself, it is the whole text of a document that could not be read. */
export function summaryLine(summary: Summary): Buffer {
  return Buffer.from(`${SUMMARY_MARK}${JSON.stringify(summary)}\n`);
}

/** Undefined if the line was cut short. */
export function parseSummary(line: string): Summary | undefined {
  try {
    return JSON.parse(line.slice(SUMMARY_MARK.length)) as Summary;
  } catch {
    return undefined;
  }
}
