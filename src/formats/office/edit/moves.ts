import { quote } from '../../../core/text.js';
import { referencedBookmark } from './bookmarks.js';
import { commonEnds } from './diff.js';
import type { LocatedParagraph, Origin, Passage } from './located-text.js';
import { refusal, startOf } from './markup.js';
import { kindOf, LIST_LABEL, placesBetween, type Place } from './new-lines.js';
import { MAX_COMPARISONS, similarity, wordsOf } from './pair-lines.js';
import type { Plan } from './plan.js';
import type { LocatedElement } from './tree.js';

/** From this `similarity` on, two lines are one text, reworded. */
const MIN_SIMILARITY = 0.6;

/** What becomes of one line. A new line has no `old`, and a removed one no `line`. */
export interface LineChange {
  old?: Passage;
  line?: string;
  /** The old lines between which `line` would be added. */
  previous?: Passage;
  next?: Passage;
}

/** A line without its list label. */
interface Wording {
  key: string;
  words: Set<string>;
}

/**
 * For each change whose line is the text that another change takes away, that other change. A paragraph that cannot
 * move is left out, and so typed anew. That is refused or noted if it loses something.
 */
export function findMoves<Change extends LineChange>(plan: Plan, changes: Change[]): Map<Change, Change> {
  const moves = new Map<Change, Change>();
  for (const [to, from] of matchTexts(changes)) {
    const canMove = isMovable(plan, from, to);
    if (canMove) moves.set(to, from);
    if (!canMove || plan.trackChanges) reportRetyped(plan, from.old!, canMove);
  }
  return moves;
}

export function isMixed({ origins }: Passage): boolean {
  return new Set(origins.flatMap((origin) => (origin ? (origin.leaf.parent!.child('rPr')?.xml ?? '') : []))).size > 1;
}

/** The paragraph that a line shows, if it shows all of one and no other. */
export function wholeParagraph({ origins }: Passage): LocatedParagraph | undefined {
  const [paragraph, other] = new Set(origins.flatMap((origin) => origin?.paragraph ?? []));
  return other || paragraph?.text.trim().includes('\n') ? undefined : paragraph;
}

/** Where a paragraph would go among its siblings, but not into a field's result or the next section. */
export function placeFor({ node }: LocatedParagraph, { previous, next }: LineChange): Place | undefined {
  const endsSection = ({ paragraph }: Origin, side: Place['side']): boolean =>
    side === 'after' && !!paragraph.node.child('pPr', 'sectPr');
  return placesBetween(previous, next).find(
    ({ origin, side }) => origin.paragraph.node.parent === node.parent && !origin.lock && !endsSection(origin, side),
  );
}

/** Matches new lines with old ones elsewhere, the most alike first. */
function matchTexts<Change extends LineChange>(changes: Change[]): Map<Change, Change> {
  const textOf = (line = ''): Wording => {
    const key = line.replace(LIST_LABEL, '').trim();
    return { key, words: wordsOf(key) };
  };
  const scoreOf = (a: Wording, b: Wording): number => (a.key === b.key ? 1 : similarity(a.words, b.words));
  const openingOf = (a: Wording, b: Wording): number => commonEnds(a.key, b.key)[0];
  const all = changes
    .map((change) => ({ change, was: textOf(change.old?.text), is: textOf(change.line) }))
    .filter(({ was, is }) => was.key !== is.key)
    .map((one) => ({ ...one, own: scoreOf(one.was, one.is) }));
  const [leaving, arriving] = [all.filter(({ was }) => was.key), all.filter(({ is }) => is.key)];
  const byText = new Map(arriving.map((one) => [one.is.key, [one]]));
  const comparesAll = leaving.length * arriving.length <= MAX_COMPARISONS;

  const candidates = leaving.flatMap((from) =>
    (comparesAll ? arriving : (byText.get(from.was.key) ?? [])).flatMap((to) => {
      const [score, own] = [scoreOf(from.was, to.is), Math.max(from.own, to.own)];
      // A line that is only reworded stays where it is, unless two trade places.
      const isFree = own < MIN_SIMILARITY || scoreOf(to.was, from.is) > own;
      if (!isFree || score < MIN_SIMILARITY || score <= own) return [];
      // A line is known by its opening words. If both keep theirs, only values trade places.
      const keptOpening = Math.min(openingOf(from.was, from.is), openingOf(to.was, to.is));
      return keptOpening > openingOf(from.was, to.is) ? [] : { from: from.change, to: to.change, score };
    }),
  );
  const [matches, taken] = [new Map<Change, Change>(), new Set<Change>()];
  for (const { from, to } of candidates.sort((a, b) => b.score - a.score)) {
    if (matches.has(to) || taken.has(from)) continue;
    matches.set(to, from);
    taken.add(from);
  }
  return matches;
}

function isMovable(plan: Plan, from: LineChange, to: LineChange): boolean {
  const paragraph = wholeParagraph(from.old!);
  const kind = kindOf(to.line!);
  if (!paragraph || kindOf(from.old!.text) !== kind || !plan.markup.canMove(paragraph.node)) return false;
  const { node } = paragraph;
  if (!placeFor(paragraph, to) || from.old!.origins.every((origin) => !origin || plan.lockOf(origin))) return false;
  if (to.previous && plan.document.originAt(to.previous.at + to.previous.text.length)) return false;
  // Text that replaces that of a paragraph in another style is meant to take that style.
  const styleOf = (other?: LocatedElement): string | undefined => other?.child('pPr')?.value('pStyle');
  if (to.old && (!wholeParagraph(to.old) || styleOf(wholeParagraph(to.old)!.node) !== styleOf(node))) return false;
  // An item would go on counting in its old list.
  const listOf = (other?: LocatedElement): string | undefined => other?.child('pPr', 'numPr')?.value('numId');
  const items = [to.previous, to.next].filter((line) => kind && line && kindOf(line.text) === kind);
  return items.length === 0 || items.some((line) => listOf(wholeParagraph(line!)?.node) === listOf(node));
}

function reportRetyped(plan: Plan, old: Passage, movesUntracked: boolean): void {
  const origins = old.origins.filter((origin) => !!origin);
  const paragraph = wholeParagraph(old);
  const bookmark = paragraph && referencedBookmark(plan.document, paragraph.node);
  const untracked = movesUntracked ? ' With "trackChanges": false, it moves whole.' : '';
  if (bookmark) {
    const fault = `is the target of a cross-reference, whose bookmark ${quote(bookmark)} would not move with it`;
    throw refusal(old.text, fault, `The user can move it in Word.${untracked}`);
  }
  if (isMixed(old) || origins.some(({ leaf }) => plan.markup.isSetApart(leaf)))
    plan.notes.add(`${startOf(old.text)} is typed anew in its new place, without its words' own formatting or links.`);
}
