import { listOfFirst, quote } from '../../../core/text.js';
import { readingsOf } from '../search/documents/readings.js';
import { withStraightQuotes } from '../search/spellings.js';
import { escapeInvisible, MAX_LINES_NAMED } from './match-errors.js';
import type { Edit } from './matches.js';

/** How much of a line is quoted. */
const MAX_QUOTED_LENGTH = 200;

/** Names the lines of an edited document in which a search still finds what was to be replaced everywhere. */
export function lookalikeNotes(edited: string, edits: Edit[]): string[] {
  // A search sees no marks, so it cannot tell what is left of an `oldText` that has some.
  const everywhere = edits.filter(({ replaceAll, oldText }) => replaceAll && readingsOf(oldText)[0] === oldText);
  if (everywhere.length === 0) return [];
  const lines = edited.split('\n');
  const readings = lines.map(typedReadings);
  return everywhere.flatMap(({ oldText, newText }) => {
    const wanted = typedReadings(oldText).at(-1)!;
    const isIn = (texts: string[]): boolean => texts.some((text) => text.includes(wanted));
    // What the edit wrote itself is not left over.
    const withoutOwn = (line: string): string =>
      [newText, oldText].reduce((rest, own) => (own ? rest.replaceAll(own, '\0') : rest), line);
    const left = [...lines.keys()].filter((at) => isIn(readings[at]!) && isIn(typedReadings(withoutOwn(lines[at]!))));
    if (!wanted || left.length === 0) return [];
    const numbers = left.slice(0, MAX_LINES_NAMED).map((at) => `line ${at + 1}`);
    const first = escapeInvisible(lines[left[0]!]!.slice(0, MAX_QUOTED_LENGTH));
    return `${quote(oldText)} is left where a space, hyphen, quote or accent is stored otherwise, or a mark cuts it: ${listOfFirst(numbers, left.length)}. Match it as it is stored. The first such line begins ${first}.`;
  });
}

function typedReadings(line: string): string[] {
  return readingsOf(line).map((reading) => withStraightQuotes(reading.normalize()));
}
