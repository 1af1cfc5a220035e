import { listOfAtMost } from '../../../core/text.js';
import type { LocatedText } from './located-text.js';
import { startOf } from './markup.js';
import type { Plan } from './plan.js';
import type { LocatedElement } from './tree.js';

/** How many paragraphs one note names. */
const MAX_NAMED = 5;
/** A bookmark's name in a field's code or in a link. */
const REFERENCE = /(?:REF\s+|\\l\s+|:anchor=)(?:["']|&quot;)?([^\s"'&<\\]+)/gi;
/** Word may split a field's code over runs. */
const CODE_BREAK = /<\/(?:\w+:)?instrText>(?:<(?![\w:]*(?:instrText|fldChar))[^>]*>|\s)*<(?:\w+:)?instrText[^>]*>/g;

const references = new WeakMap<LocatedText, Set<string>>();

/** The bookmarks that fields and links lead to, in lower case. A table of contents is left out, as Word rebuilds it. */
function referencesOf(document: LocatedText): Set<string> {
  if (!references.has(document)) {
    const matches = document.parts.flatMap((xml) => [...xml.replace(CODE_BREAK, '').matchAll(REFERENCE)]);
    const names = matches.map(([, name]) => name!.toLowerCase());
    references.set(document, new Set(names.filter((name) => !name.startsWith('_toc'))));
  }
  return references.get(document)!;
}

/** The starts of bookmarks that stand between a paragraph and the one before it. */
export function bookmarksBefore(paragraph: LocatedElement): LocatedElement[] {
  const starts: LocatedElement[] = [];
  for (const sibling of paragraph.siblings(-1)) {
    if (!sibling.name.startsWith('bookmark')) break;
    if (sibling.name === 'bookmarkStart') starts.push(sibling);
  }
  return starts;
}

/** The name of a bookmark that begins at a paragraph, and that a cross-reference leads to. */
export function referencedBookmark(document: LocatedText, paragraph: LocatedElement): string | undefined {
  return [...bookmarksBefore(paragraph), ...paragraph.descendants('bookmarkStart')]
    .map(({ attributes }) => attributes.name ?? '')
    .find((name) => referencesOf(document).has(name.toLowerCase()));
}

/** Notes the cross-references that the plan leaves at other text or, if it `renumbers`, with an old number. */
export function noteCrossReferences(plan: Plan, renumbers: boolean): void {
  const { document, notes } = plan;
  const targets = plan.mostlyDeleted().flatMap(({ node, text }) => {
    const bookmark = referencedBookmark(document, node);
    return bookmark ? `${startOf(text)} (bookmark ${bookmark})` : [];
  });
  if (targets.length > 0) {
    const list = listOfAtMost(targets, MAX_NAMED);
    notes.add(`Cross-references to ${list} now lead to whatever stands in its place. The user must check them.`);
  }
  if (renumbers && document.parts.some((xml) => /\bREF\s[^<>]*\\[rnw]/.test(xml.replace(CODE_BREAK, ''))))
    notes.add('Cross-references show their old numbers until the user updates the fields in Word (Ctrl+A, F9).');
}
