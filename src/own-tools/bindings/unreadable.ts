import { isUtf8 } from 'node:buffer';
import { SNIFF_BYTES } from '../../formats/registry.js';

/** Random bytes are about half unreadable, and Western text in an old encoding a few percent. */
const MAX_UNREADABLE_SHARE = 1 / 3;

/**
 * Whether too little of a program's output or a reply is UTF-8 to show it. The sample is from the middle, as a binary
 * format's header may be text.
 */
export function isUnreadable(bytes: Buffer): boolean {
  if (isUtf8(bytes)) return false;
  const start = Math.max(0, (bytes.length - SNIFF_BYTES) >> 1);
  const sample = bytes.toString('utf8', start, start + SNIFF_BYTES);
  return (sample.match(/\ufffd|(?!\s)\p{Cc}/gu)?.length ?? 0) > sample.length * MAX_UNREADABLE_SHARE;
}
