import type { ToolError } from '../../../core/errors.js';
import type { TextReplacement } from '../../format.js';
import { noteCrossReferences } from './bookmarks.js';
import { commonEnds } from './diff.js';
import { slicePassage, type Passage } from './located-text.js';
import { refusal } from './markup.js';
import { findMoves, isMixed, placeFor, wholeParagraph, type LineChange } from './moves.js';
import { addLine, kindOf, LIST_LABEL, misreading } from './new-lines.js';
import { pairLines, type Pair } from './pair-lines.js';
import type { Plan } from './plan.js';
import { acrossCells, bordersIn, isRow, planRow } from './table-rows.js';
import { markRefusal, planWords, stretchesOf, type TextRange } from './words.js';

/** The reader's marks that only describe text, and so may be removed with it. */
const FORMAT_MARK = /\[(inserted[^:]*|hidden|white text): | <[^>]*>|~~|[\]^_()]/g;

/** Whole lines of the reader's text, and what they become. */
interface Block extends TextRange {
  text: string;
  match: TextRange;
}

interface Change extends LineChange {
  /** How `line` is to read, with any bracket that closes after it. */
  asked?: string;
  match: TextRange;
}

/** Turns replacements in the reader's text, in ascending order, into changes to paragraphs. */
export function planReplacements(plan: Plan, replacements: TextReplacement[]): void {
  const { text: whole } = plan.document;
  const blocks: Block[] = [];
  for (const { from, to, text } of replacements) {
    const [head, tail] = commonEnds(whole.slice(from, to), text);
    const changed = plan.document.passage(from + head, to - tail);
    if (bordersIn(changed).length > 0 && isRow(plan, plan.document.lineAt(changed.at + bordersIn(changed)[0]!)))
      throw acrossCells(changed.text);
    const last = blocks.at(-1);
    const start = from === 0 ? 0 : whole.lastIndexOf('\n', from - 1) + 1;
    const end = whole.includes('\n', to) ? whole.indexOf('\n', to) : whole.length;
    if (last && start <= last.to) {
      last.text += whole.slice(last.match.to, from) + text;
      [last.to, last.match.to] = [end, to];
    } else blocks.push({ from: start, to: end, text: whole.slice(start, from) + text, match: { from, to } });
  }
  planChanges(
    plan,
    blocks.flatMap((block) => changesOf(plan, { ...block, text: block.text + whole.slice(block.match.to, block.to) })),
  );
}

function changesOf(plan: Plan, { from, to, text, match }: Block): Change[] {
  const olds: Passage[] = [];
  for (let at = from; at <= to; at += olds.at(-1)!.text.length + 1) olds.push(plan.document.lineAt(at));
  const asked = text.split('\n');
  const lines = [...asked];
  // The bracket that ends notes or a text box moves to whichever line becomes their last.
  const last = olds.at(-1)!;
  const movesBracket = last.text.endsWith(']') && !last.origins.at(-1) && text.endsWith(']');
  if (movesBracket && olds.length !== lines.length && isBoxed(last) && !lines.includes(last.text)) {
    olds[olds.length - 1] = slicePassage(last, 0, last.text.length - 1);
    lines[lines.length - 1] = lines.at(-1)!.slice(0, -1);
  }

  const pairs = pairLines(olds, lines);
  requireNoMovedFormatting(pairs, lines);
  let previous = from > 0 ? plan.document.lineAt(from - 1) : undefined;
  const following = to < plan.document.text.length ? plan.document.lineAt(to + 1) : undefined;
  let passed = 0;
  return pairs.flatMap(({ old, index }) => {
    if (old) previous = olds[passed++];
    const change = { old, match, previous, next: olds[passed] ?? following };
    if (index === undefined) return change;
    return lines[index] === old?.text ? [] : { ...change, line: lines[index], asked: asked[index] };
  });
}

function planChanges(plan: Plan, changes: Change[]): void {
  const moves = findMoves(plan, changes);
  const sources = new Set(moves.values());
  let renumbers = false;
  for (const change of changes) {
    const { old, line = '', asked, match, previous, next } = change;
    const expect = (error: ToolError): void => void plan.expectations.push({ line: asked!, error });
    const source = moves.get(change)?.old;
    if (old && line && !source && !sources.has(change)) {
      const mark = isRow(plan, old) ? planRow(plan, old, line, match) : planLine(plan, old, line, match);
      if (mark) expect(markRefusal(mark));
      continue;
    }
    renumbers ||= [line, old?.text ?? ''].some((text) => /\w/.test(kindOf(text)));
    // A tracked move is a deletion and an insertion.
    if (old && (plan.trackChanges || !sources.has(change))) removeLine(plan, old);
    if (source && !plan.trackChanges) expect(moveLine(plan, source, change));
    // An empty paragraph would not show in the text, and a blank line is how Markdown separates paragraphs.
    else if (line.trim()) expect(addLine(plan, line, previous, next, source));
  }
  noteCrossReferences(plan, renumbers);
}

/** Moves a line's paragraph with all that it holds. Returns the error to throw if it then reads otherwise than asked. */
function moveLine(plan: Plan, old: Passage, to: LineChange): ToolError {
  const paragraph = wholeParagraph(old)!;
  const { origin, side } = placeFor(paragraph, to)!;
  planLine(plan, old, to.line!, { from: old.at, to: old.at + old.text.length });
  plan.moveParagraph(paragraph, origin.paragraph, side);
  return misreading(to.line!);
}

/** Like `planWords`, but a changed list number is not written. It is returned as a touched mark, to be checked later. */
function planLine(plan: Plan, old: Passage, line: string, match: TextRange): string | undefined {
  const start = old.origins.findIndex(Boolean);
  const label = LIST_LABEL.exec(old.text.slice(0, Math.max(0, start)))![0];
  if (line.startsWith(label)) return planWords(plan, old, line, match);
  return planWords(plan, old, line.replace(LIST_LABEL, label), match) ?? label;
}

/** Whether a line ends in a text box or in a slide's notes. */
function isBoxed({ origins }: Passage): boolean {
  const ancestors = origins.findLast(Boolean)?.leaf.ancestors() ?? [];
  return ancestors.some(({ name }) => name === 'txbxContent' || name === 'notes');
}

/** To split or join paragraphs, text is deleted in one and typed in another, which would lose its own formatting. */
function requireNoMovedFormatting(pairs: Pair[], lines: string[]): void {
  const core = (text: string): string => text.replace(LIST_LABEL, '').trim();
  for (const [position, { old, index }] of pairs.entries()) {
    if (old && index !== undefined) continue;
    const moved = core(old?.text ?? lines[index!]!);
    for (const other of [pairs[position - 1], pairs[position + 1]]) {
      if (!moved || !other?.old || other.index === undefined) continue;
      const [was, is] = [other.old.text.includes(moved), lines[other.index]!.includes(moved)];
      if (old ? is && !was && isMixed(old) : was && !is && isMixed(other.old))
        throw refusal(moved, 'would lose its formatting if paragraphs were split or joined there');
    }
  }
}

function removeLine(plan: Plan, line: Passage): void {
  if (isRow(plan, line)) throw acrossCells(line.text);
  const origins = line.origins.filter((origin) => !!origin);
  // The first stretch may be a list label in any wording.
  const lost = stretchesOf(line).find(
    ({ text, origins }, index) => !origins[0] && (index > 0 ? /\S/ : /\[/).test(text.replace(FORMAT_MARK, '')),
  );
  if (lost || (origins.length === 0 && line.text)) throw markRefusal(lost?.text ?? line.text);
  // A line of a longer paragraph takes one of its line breaks along.
  let before = line.at - 1;
  const isGone = (origin = plan.document.originAt(before)): boolean => !!origin && plan.isDeleted(origin);
  while (isGone()) before--;
  const lineBreak = plan.document.originAt(line.at + line.text.length) ?? plan.document.originAt(before);
  if (lineBreak?.paragraph.text[lineBreak.offset] === '\n') origins.push(lineBreak);
  if (origins.length === 0) throw refusal('\n', 'is a blank line that read_file adds, and not in the document');
  for (const origin of origins) plan.delete(origin);
  for (const paragraph of new Set(origins.map((origin) => origin.paragraph))) plan.removeIfEmpty(paragraph);
}
