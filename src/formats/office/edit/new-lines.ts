import type { ToolError } from '../../../core/errors.js';
import type { Passage, Origin } from './located-text.js';
import { refusal, type NewParagraph } from './markup.js';
import type { Plan } from './plan.js';
import type { LocatedElement } from './tree.js';

/** A heading's marks and a list's bullet or number, whether they are computed or typed. It matches any line. */
export const LIST_LABEL = /^(#+ )?( *([-•☐☑☒]|\(?(\d+|[a-z]|[ivxlc]+)([.)]\w{0,3}|\(\w+\))+)[ \t])?/iu;
/** What the reader opens before the first paragraph of notes, a text box or a footnote. */
const OPENING = /^\[(\^[^\]]*\]|notes|text box): /;
/** Elements whose paragraphs the reader encloses in brackets or pipes. */
const ENCLOSING = /^(tc|txbxContent|comment|notes)$/;
/** How far to look, in lines, for a paragraph of the same kind. */
const MAX_LINES_TO_MODEL = 500;

/** A paragraph that a new one may copy. `label` is what the reader computes before its text. */
interface Model {
  node: LocatedElement;
  label: string;
  kind: string;
}

/** A side of the paragraph of `origin`, which is in the line `from`. */
export interface Place {
  origin: Origin;
  from: Passage;
  side: 'before' | 'after';
}

/** The state of `modelsAround` for each line, so that many new lines at one place share one search. */
const searches = new WeakMap<Passage, { found: Model[]; rest: Iterator<Passage, void> }>();

/**
 * Plans a line between two others, as a paragraph that is formatted like the nearest one of its kind, or as `like`.
 * Returns the error to throw if the edited document turns out not to read as `line` there.
 */
export function addLine(plan: Plan, line: string, previous?: Passage, next?: Passage, like?: Passage): ToolError {
  const [last, first] = [previous?.origins.findLast(Boolean), next?.origins.find(Boolean)];
  const error = misreading(line);
  if (/^\|.*\|$/.test(line.trim())) throw refusal(line, 'would be a new table row, and rows cannot be added');

  const lineBreak = previous && plan.document.originAt(previous.at + previous.text.length);
  if (lineBreak) {
    plan.insert(lineBreak, 'after', `${line}\n`);
    return error;
  }
  const places = placesBetween(previous, next);
  if (places.length === 0) throw refusal(line, 'would be a new paragraph with no paragraph of text beside it');
  if (last?.lock && last.lock === first?.lock) throw refusal(line, `would stand in text that ${last.lock}`);

  for (const { origin, from, side } of places) {
    const added = likeNearest(plan, line, like ?? from, origin);
    if (!added) continue;
    plan.addParagraph(origin.paragraph, side, added);
    return error;
  }
  const subitem = places[0]!.side === 'after' && asSubitem(plan, line, previous!);
  if (subitem) {
    plan.addParagraph(last!.paragraph, 'after', subitem);
    return error;
  }
  if (/^#+ /.test(line)) throw refusal(line, 'would be a heading, and there is none of that level nearby to copy');
  plan.addParagraph(places[0]!.origin.paragraph, places[0]!.side, { text: line });
  return error;
}

/** The error for a line that reads otherwise in its new place. */
export function misreading(line: string): ToolError {
  const hint = 'Begin it as a paragraph of its kind nearby begins, with the number that it will get.';
  return refusal(line, 'would not read like that as a new paragraph there', hint);
}

/** Where a paragraph can go, to be read between two lines. */
export function placesBetween(previous?: Passage, next?: Passage): Place[] {
  const [last, first] = [previous?.origins.findLast(Boolean), next?.origins.find(Boolean)];
  const isEnclosed = ({ leaf }: Origin): boolean => leaf.ancestors().some(({ name }) => ENCLOSING.test(name));
  const closes = last && isEnclosed(last) && !previous!.origins.at(-1) && /[|\]]$/.test(previous!.text);
  const opens = first && isEnclosed(first) && !next!.origins[0] && /^[|[]/.test(next!.text);
  return [
    ...(last && !closes ? [{ origin: last, from: previous!, side: 'after' as const }] : []),
    ...(first && !opens ? [{ origin: first, from: next!, side: 'before' as const }] : []),
  ];
}

/** The line without its computed label, and the nearest paragraph beside `anchor` that begins in the same way. */
function likeNearest(plan: Plan, line: string, from: Passage, anchor: Origin): NewParagraph | undefined {
  const kind = kindOf(line);
  for (const { node, label, kind: other } of modelsAround(plan, from)) {
    if (other !== kind || node.parent !== anchor.paragraph.node.parent) continue;
    const own = label && new RegExp(`^ *(\\S+ ){${label.match(/\S+/g)?.length ?? 0}}`).exec(line)?.[0];
    if (own !== undefined && shapeOf(own) === shapeOf(label)) return { text: line.slice(own.length), model: node };
  }
  return undefined;
}

/** The line as the first item of a deeper level, below the list item `above`. The reader indents a level by two spaces. */
function asSubitem(plan: Plan, line: string, above: Passage): NewParagraph | undefined {
  const [model] = modelsAround(plan, above);
  const [own, other] = [line, model?.label ?? ''].map((text) => LIST_LABEL.exec(text)![2]);
  if (!own || !other) return undefined;
  const deeper = (own.search(/\S/) - other.search(/\S/)) >> 1;
  return deeper > 0 ? { text: line.slice(own.length), model: model!.node, deeper } : undefined;
}

/** Nearest first. Those that an earlier line at this place has looked at are not read again. */
function* modelsAround(plan: Plan, from: Passage): Generator<Model> {
  if (!searches.has(from)) searches.set(from, { found: [], rest: linesAround(plan, from) });
  const { found, rest } = searches.get(from)!;
  yield* found;
  for (let next = rest.next(); !next.done; next = rest.next()) {
    const { text, origins } = next.value;
    // The line's first paragraph may be only a drop cap.
    const node = origins.findLast(Boolean)?.paragraph.node;
    if (!node) continue;
    const start = origins.findIndex(Boolean);
    const label = text
      .slice(0, start)
      .replace(OPENING, '')
      .replace(/\[inserted[^:]*: /, '')
      .replace(/(\[.*|~~|\^)$/, '');
    found.push({ node, label, kind: kindOf(label + text.slice(start)) });
    yield found.at(-1)!;
  }
}

export function kindOf(line: string): string {
  return shapeOf(LIST_LABEL.exec(line)![0]);
}

/** `2.1(a)` and `10.4(c)` have the same shape. */
function shapeOf(label: string): string {
  return label
    .replace(/\b([a-z]|[ivxlc]+)\b/g, 'a')
    .replace(/\b([A-Z]|[IVXLC]+)\b/g, 'A')
    .replace(/\d+/g, '1');
}

/** The line, then those above and below it in turn. */
function* linesAround({ document }: Plan, line: Passage): Generator<Passage> {
  yield line;
  let [above, below] = [line, document.lineAt(line.at)];
  for (let distance = 0; distance < MAX_LINES_TO_MODEL; distance++) {
    if (above.at > 0) yield (above = document.lineAt(above.at - 1));
    const end = below.at + below.text.length;
    if (end < document.text.length) yield (below = document.lineAt(end + 1));
  }
}
