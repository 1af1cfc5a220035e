import type { Log } from '../../../core/log.js';
import type { Redact } from '../../../core/redact.js';
import { clipBytes } from '../../../core/text.js';

const LINE_BYTES = 4000;
/** Far more than is shown, so that a secret which crosses the end of a shown line is still whole. */
const KEPT_CHARACTERS = 64_000;

/** Logs what a handler prints. It waits for whole lines, as a secret may arrive in two pieces. */
export function logPrinted(name: string, log: Log, redact: Redact): (text: string) => void {
  let unfinished = '';
  return (text) => {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop()!.slice(0, KEPT_CHARACTERS);
    if (lines.length === 0) return;
    log.warn(lines.map((line) => `[${name}] ${clipBytes(redact(line), LINE_BYTES)}`).join('\n'));
  };
}
