import type { CallContext } from '../../../core/operation.js';
import { listOfFirst, pageOfLines, quote } from '../../../core/text.js';
import type { FolderEntry } from './folder.js';
import type { Scope } from './scope.js';

const MAX_NAMED = 3;
const MARKS = { file: '', folder: '', link: ' (link)', special: ' (special file)' };

/** Names that could be mistaken for another line, an indent, a note, a type suffix or a quoted name. */
const MISLEADING = /[\p{Cc}\u2028\u2029]|^[\s"]|^\[.* .*\]$|\s\/?$|\((link|special file)\)$/u;

/** A name or a path for a line of a result: as it is or, where that would mislead, as a JSON string. */
export function displayPath(path: string): string {
  return MISLEADING.test(path) ? JSON.stringify(path) : path;
}

/** `path` ends in `/` for a folder. */
export function entryLine(path: string, { kind }: FolderEntry): string {
  return displayPath(path) + MARKS[kind];
}

export function entryName({ name, kind }: FolderEntry): string {
  return kind === 'folder' ? `${name}/` : name;
}

/** Notes on what a tree or a search left out. */
export function omissions(scope: Scope, leftOutIgnored = scope.leftOutIgnored): string[] {
  const notes = [];
  if (leftOutIgnored) {
    notes.push(scope.rules ? 'Left out: .git, and what .gitignore names (see includeIgnored).' : 'Left out: .git.');
  }
  if (scope.unreadable.size > 0) notes.push(`Could not read ${sampleOf(scope.unreadable, scope)}.`);
  return notes;
}

/** The first few paths, and how many others there are. */
export function sampleOf(keys: Set<string>, scope: Scope): string {
  const first = [...keys].sort().slice(0, MAX_NAMED);
  const names = first.map((key) => quote(scope.shownPath(key)));
  return listOfFirst(names, keys.size);
}

export interface ListingPage {
  /** One for each item. An item may take several lines. */
  lines: string[];
  /** The text to show when there are no items. */
  none?: string;
  /** Whether there are more items after `lines`. */
  more: boolean;
  /** The cursor that resumes after the item with this index. */
  cursorAfter: (index: number) => string;
  /** The start of the truncation note, given how many items are shown. */
  rest?: (shown: number) => string;
  notes?: string[];
}

/** As many items as fit in a result, with the call that gets the next page, and the notes. */
export function pageText(
  { lines, none = 'No matches.', more, cursorAfter, rest, notes = [] }: ListingPage,
  context: CallContext,
): string {
  const footer = notes.length > 0 ? `\n[${notes.join(' ')}]` : '';
  const note = (shown: number): string =>
    `${rest?.(shown) ?? 'There is more.'} ${context.nextPart({ cursor: cursorAfter(Math.max(0, shown - 1)) })}`;
  if (lines.length === 0) return (more ? `[${note(0)}]` : none) + footer;
  return pageOfLines(lines, context.maxBytes - Buffer.byteLength(footer), note, more) + footer;
}
