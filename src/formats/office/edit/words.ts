import type { ToolError } from '../../../core/errors.js';
import { escapeRegExp } from '../../../core/text.js';
import { groupNeighbours } from '../marks.js';
import { commonEnds, diffSequences } from './diff.js';
import { slicePassage, type LocatedParagraph, type Origin, type Passage } from './located-text.js';
import { refusal } from './markup.js';
import type { Plan } from './plan.js';

/** A word, a number, or any other character. Chinese and Japanese have no spaces between their words. */
const TOKEN = String.raw`(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}])+|\d+(?:[.,]\d+)*|[^]`;
/** A longer mark is split into tokens like other text, which bounds the size of the pattern that finds tokens. */
const MAX_MARK_LENGTH = 2000;

/** What is raised or lowered within a word, and has no mark of the reader's: as in 1st, Acme® and CO2. */
const AFFIXES = [
  /(?<=\d|\b[IVX]{1,9})(?:st|nd|rd|th|e|er|re|[eè]me|[ºª°])(?!\p{Ll})/gu,
  /[®™©*†‡]+/g,
  /(?<=[A-Z][a-z]?)\d\d?(?!\d)/g,
];
/** How far those patterns look back. */
const AFFIX_CONTEXT = 10;

/** What the reader adds to a document's text, by how it looks, and why it cannot be changed. */
const MARKS: [RegExp, string][] = [
  [/^--- /, 'is a heading that read_file adds, and not in the document'],
  [/\[\^/, 'is a reference to a note, which only Word can add, number or remove'],
  [/<br>/, 'separates the paragraphs of a table cell, which cannot be joined'],
  [/^ <.+>/, 'is the address of a link. Only the text of a link can be changed'],
  [/\[(inserted|deleted|moved)/, 'marks a tracked change, which only the user can accept or reject'],
  [/\[(resolved )?(comment|reply)/, 'is part of a comment that cannot be changed here'],
  [/\[(image|drawing|chart|diagram|embedded|video|audio)/, 'describes an object, and is not text of a paragraph'],
  [/^#+ $/, "marks a heading, and a paragraph's style cannot be changed"],
  [/^(#+ )? *(\S+ )?(-|[☐☑☒]|\S*[\d.)]) $/u, 'is a list number or bullet, which is computed and not stored as text'],
];

/** Offsets into a text. As a `match`, it is the part of the reader's text that the caller's `oldText` matched. */
export interface TextRange {
  from: number;
  to: number;
}

/** Replaces a range of a passage. */
interface Hunk extends TextRange {
  text: string;
}

export function markRefusal(mark: string): ToolError {
  const reason = MARKS.find(([pattern]) => pattern.test(mark))?.[1];
  return refusal(mark, reason ?? 'is not text of a paragraph: it is a mark of read_file, an equation or an insert');
}

/** Undoes what `tableRow` does to a cell's text. */
export function cellText(shown: string): string {
  return shown.replace(/ ?<br> ?/g, '\n').replaceAll('\\|', '|');
}

/** The stretches of a passage that are all the document's text, or all the reader's marks. */
export function stretchesOf(passage: Passage): Passage[] {
  let at = 0;
  return groupNeighbours(passage.origins, Boolean).map(({ length }) => slicePassage(passage, at, (at += length)));
}

/**
 * Plans the changes that turn a line or a table cell into `text`. Returns the first of the reader's marks that they
 * touch: it may follow the text, as the address of a deleted link does.
 */
export function planWords(
  plan: Plan,
  old: Passage,
  text: string,
  match: TextRange,
  inCell = false,
): string | undefined {
  const stretches = stretchesOf(old);
  let touched: string | undefined;
  for (const hunk of hunksOf(old, stretches, text, match, plan.trackChanges).flatMap((one) => splitAtAffix(old, one))) {
    const [from, to] = [old.at + hunk.from, old.at + hunk.to];
    const mark = stretches.find(({ at, text, origins }) => !origins[0] && at < to && from < at + text.length);
    const isBetweenMarks = !old.origins[hunk.from - 1] && !old.origins[hunk.from];
    const beside = isBetweenMarks ? stretches.findLast(({ at }) => at <= from) : undefined;
    touched ??= (mark ?? beside)?.text;
    const added = inCell ? cellText(hunk.text) : hunk.text;
    const replaced = old.origins.slice(hunk.from, hunk.to).filter((origin) => !!origin);
    if (replaced.length === 0) {
      if (!mark) insertBetween(plan, old, hunk.from, added, from === match.from);
    } else if (mark || plan.trackChanges) {
      for (const origin of replaced) plan.delete(origin);
      const model = (mark && replaced.find(({ leaf }) => !plan.markup.isSetApart(leaf))) ?? replaced[0]!;
      plan.insert(
        replaced.findLast((origin) => looksAlike(origin, model))!,
        'after',
        added,
      );
    } else replaceCharacters(plan, replaced, old.text.slice(hunk.from, hunk.to), added);
  }
  return touched;
}

/** A word diff of a passage against its new text. With `joinsWords`, changes one space apart become one. */
function hunksOf(old: Passage, stretches: Passage[], text: string, match: TextRange, joinsWords: boolean): Hunk[] {
  const pattern = tokenPattern(stretches);
  const before = stretches.flatMap((stretch) => stretch.text.match(pattern) ?? []);
  const after = text.match(pattern) ?? [];
  // What lies outside the match stays, even if the same words are inside it too.
  const head = sharedTokens(before, after, match.from - old.at);
  const [oldRest, newRest] = [before.slice(head), after.slice(head)];
  const tail = sharedTokens(oldRest.toReversed(), newRest.toReversed(), old.at + old.text.length - match.to);

  const hunks: Hunk[] = [];
  let at = before.slice(0, head).join('').length;
  for (const change of diffSequences(
    oldRest.slice(0, oldRest.length - tail),
    newRest.slice(0, newRest.length - tail),
  )) {
    const value = change.value.join('');
    if (change.added) hunks.push({ from: at, to: at, text: value });
    else if (change.removed) hunks.push({ from: at, to: at + value.length, text: '' });
    if (!change.added) at += value.length;
  }
  return joinHunks(old, hunks, joinsWords);
}

/** A mark is one token, so that no space or bracket in it is taken for the document's own. */
function tokenPattern(stretches: Passage[]): RegExp {
  const marks = new Set(stretches.filter(({ origins }) => !origins[0]).map((mark) => mark.text));
  const patterns = [...marks]
    .filter((mark) => mark.length <= MAX_MARK_LENGTH)
    .sort((a, b) => b.length - a.length)
    .map(escapeRegExp);
  return new RegExp([...patterns, TOKEN].join('|'), 'gu');
}

/** How many tokens both lists begin with, within their first `maxLength` characters. */
function sharedTokens(some: string[], others: string[], maxLength: number): number {
  let length = 0;
  for (const [index, token] of some.entries()) {
    length += token.length;
    if (token !== others[index] || length > maxLength) return index;
  }
  return some.length;
}

/** Joins hunks that touch and, with `joinsWords`, those of one phrase, which a reviewer reads more easily as a whole. */
function joinHunks(old: Passage, hunks: Hunk[], joinsWords: boolean): Hunk[] {
  const joined: Hunk[] = [];
  for (const hunk of hunks) {
    const last = joined.at(-1);
    const gap = last && old.text.slice(last.to, hunk.from);
    const isOnePhrase = gap === ' ' && looksAlike(old.origins[last!.from], old.origins[hunk.from]);
    if (last && (gap === '' || (joinsWords && isOnePhrase))) {
      last.to = hunk.to;
      last.text += gap + hunk.text;
    } else joined.push(hunk);
  }
  return joined;
}

/** Splits a hunk at an affix in a format of its own, so that only a new affix of the same kind takes that format. */
function splitAtAffix(old: Passage, hunk: Hunk): Hunk[] {
  const { origins } = old;
  if (origins.slice(hunk.from, hunk.to).includes(undefined)) return [hunk];
  const context = old.text.slice(Math.max(0, hunk.from - AFFIX_CONTEXT), hunk.from);
  const find = (pattern: RegExp, text: string): TextRange[] =>
    [...(context + text).matchAll(pattern)]
      .map(({ 0: affix, index }) => ({ from: index - context.length, to: index - context.length + affix.length }))
      .filter(({ from }) => from >= 0);
  for (const pattern of AFFIXES) {
    for (const affix of find(pattern, old.text.slice(hunk.from, hunk.to))) {
      const [from, to] = [hunk.from + affix.from, hunk.from + affix.to];
      const isApart = [from, to].every((at) => !looksAlike(origins[at - 1], origins[at]));
      if (!origins[from - 1] || !isApart) continue;
      const fresh = find(pattern, hunk.text)[0] ?? { from: hunk.text.length, to: hunk.text.length };
      return [
        ...splitAtAffix(old, { from: hunk.from, to: from, text: hunk.text.slice(0, fresh.from) }),
        { from, to, text: hunk.text.slice(fresh.from, fresh.to) },
        ...splitAtAffix(old, { from: to, to: hunk.to, text: hunk.text.slice(fresh.to) }),
      ].filter((part) => part.text !== old.text.slice(part.from, part.to));
    }
  }
  return [hunk];
}

/** Word also splits runs where the formatting does not change: at a spelling mark, or between editing sessions. */
function looksAlike(a: Origin | undefined, b: Origin | undefined): boolean {
  if (!a || !b) return false;
  const [one, other] = [a.leaf.parent!, b.leaf.parent!];
  return one.parent === other.parent && one.child('rPr')?.xml === other.child('rPr')?.xml;
}

/** Keeps the characters that stay, since formatting can change within a word. */
function replaceCharacters(plan: Plan, origins: Origin[], old: string, text: string): void {
  const characters = [...old];
  const [first, last] = commonEnds(characters, [...text]);
  const head = characters.slice(0, first).join('').length;
  const tail = characters.slice(characters.length - last).join('').length;
  const deleted = origins.slice(head, origins.length - tail);
  for (const origin of deleted) plan.delete(origin);
  const added = text.slice(head, text.length - tail);
  if (deleted.length > 0 || head === 0) plan.insert(origins[head]!, 'before', added);
  else plan.insert(origins[head - 1]!, 'after', added);
}

/**
 * New text takes the formatting of the character before it, or with `startsMatch` of the one after it. Where neither
 * suits, it goes to the paragraph's edge if it is there, or else beside either.
 */
function insertBetween(plan: Plan, old: Passage, at: number, text: string, startsMatch: boolean): void {
  const [left, right] = [old.origins[at - 1], old.origins[at]];
  const neighbours: { origin: Origin; side: 'before' | 'after' }[] = [];
  if (left) neighbours.push({ origin: left, side: 'after' });
  if (right) neighbours.push({ origin: right, side: 'before' });
  const unlocked = (startsMatch ? neighbours.toReversed() : neighbours).filter(({ origin }) => !plan.lockOf(origin));

  // Text joins a link or a superscript only from inside. Beside a mark, the side that it was put on says so.
  const isBesideMark = (!left && at > 0) || (!right && at < old.text.length);
  const isInside = left?.leaf === right?.leaf || isBesideMark;
  const suited = unlocked.find(({ origin }) => isInside || !plan.markup.isSetApart(origin.leaf));
  if (suited) return plan.insert(suited.origin, suited.side, text);

  const edge = paragraphEdgeAt(old, at);
  if (edge) return plan.addText(edge.paragraph, edge.side, text);

  // A locked one makes `plan` refuse, with the lock's reason.
  const fallback = unlocked[0] ?? neighbours[0];
  if (!fallback) throw refusal(text, 'would stand between marks of read_file, with no text beside it');
  plan.insert(fallback.origin, fallback.side, text);
}

/** The edge of a paragraph that an offset is at, if only white space lies between them. */
function paragraphEdgeAt(
  { origins, text }: Passage,
  at: number,
): { paragraph: LocatedParagraph; side: 'start' | 'end' } | undefined {
  const [previous, next] = [origins.slice(0, at).findLast(Boolean), origins.slice(at).find(Boolean)];
  if (previous && at === text.length && !previous.paragraph.text.slice(previous.offset + 1).trim())
    return { paragraph: previous.paragraph, side: 'end' };
  if (next && !previous && !next.paragraph.text.slice(0, next.offset).trim())
    return { paragraph: next.paragraph, side: 'start' };
  return undefined;
}
