import type { Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import { findMatches, prefilterFor, type Edit, type EditMatch } from './matches.js';

/** Enough for the accents of one letter. */
const ACCENT_BYTES = 12;

/** The other ways to store the accents of a text that is to be replaced everywhere. A search finds them too. */
export function otherForms({ oldText, newText, replaceAll }: Edit): string[] {
  const composed = oldText.normalize('NFC');
  // An edit from one form to another is meant as typed.
  if (!replaceAll || composed === newText.normalize('NFC')) return [];
  return [...new Set([composed, oldText.normalize('NFD')])].filter((form) => form !== oldText);
}

/** The matches that turn `form` into `oldText`, so that one edit then replaces both. */
export async function respellings(
  text: Buffer,
  form: string,
  oldText: string,
  name: string,
  pacer: Pacer,
): Promise<Iterable<EditMatch> | undefined> {
  if (!prefilterFor(form)(text)) return undefined;
  try {
    return endingWithLetter(
      text,
      form,
      await findMatches(text, { oldText: form, newText: oldText, replaceAll: true }, name, pacer),
    );
  } catch (error) {
    if (error instanceof ToolError && error.code === 'not_found') return undefined;
    throw error;
  }
}

/** In NFD, "ê" is also the start of "ế", which is another letter. */
function* endingWithLetter(text: Buffer, form: string, matches: Iterable<EditMatch>): Generator<EditMatch> {
  const composed = form.normalize();
  for (const match of matches) {
    const next = text.toString('utf8', match.end, match.end + ACCENT_BYTES);
    if ((form + next).normalize().startsWith(composed)) yield match;
  }
}
