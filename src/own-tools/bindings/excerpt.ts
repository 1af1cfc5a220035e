import type { Redact } from '../../core/redact.js';
import { clipBytes } from '../../core/text.js';

const EXCERPT_BYTES = 4000;

/** The part of a failure's output that is worth showing. Secrets go first, as half of one would not be found. */
export function excerpt(output: string, part: 'start' | 'end', redact: Redact): string {
  const text = redact(output).trim();
  if (Buffer.byteLength(text) <= EXCERPT_BYTES) return text;
  if (part === 'start') return `${clipBytes(text, EXCERPT_BYTES)}…`;
  const end = Buffer.from(text.slice(-EXCERPT_BYTES)).subarray(-EXCERPT_BYTES).toString();
  return `…${end.replace(/^\uFFFD+/, '')}`;
}
