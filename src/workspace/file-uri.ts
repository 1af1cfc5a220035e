import { fileURLToPath } from 'node:url';
import { codeOf, messageOf, ToolError } from '../core/errors.js';
import { quote } from '../core/text.js';

/** The path that a `file:` URI names. */
export function pathOfUri(uri: string, windows = process.platform === 'win32'): string {
  // A {+path} template leaves ? and # as they are, and to drop what follows them would name another file.
  // A URL parser would also drop line breaks, tabs and a last space.
  const whole = uri.replace(/[?#\s]/g, encodeURIComponent);
  // Filling that template with an absolute path gives a fourth slash. On Windows it begins a share.
  const rooted = whole.replace(/^file:\/{4,}/i, windows ? 'file://' : 'file:///');
  try {
    return fileURLToPath(rooted, { windows });
  } catch (error) {
    const reason = codeOf(error) ? messageOf(error) : 'its percent-encoding is broken (write a % as %25)';
    throw new ToolError('invalid_arguments', `${quote(uri)} does not name a file: ${reason}.`);
  }
}
