import { collapseSpace, untagged } from './source-map.js';

/** What stands before and after marked text, such as `[hidden: ` and `]`. */
export interface Mark {
  open: string;
  close: string;
}

export type Script = 'raised' | 'lowered' | 'equation';

/** A stretch of a paragraph with one format. */
export interface Span {
  text: string;
  /** Outermost first. */
  marks: readonly Mark[];
  script?: Script;
}

export const HIDDEN = labelled('hidden');
/** Not called hidden, since a picture may lie behind it. */
export const WHITE_TEXT = labelled('white text');
/** Without it, a struck-out price would read as the price. */
export const STRUCK: Mark = { open: '~~', close: '~~' };

/** LibreOffice saves some superscripts as a position, in half points. A smaller one only adjusts the line. */
export const MIN_RAISED_POSITION = 5;

/** Raised text that is read as part of its word: 1st, 2ème, Acme®. */
const SUFFIX = /^(st|nd|rd|th|e|er|re|[eè]me|[ºª°®™©*†‡.,]+)$/i;

export function labelled(label: string): Mark {
  return { open: `[${label}: `, close: ']' };
}

export function linkTo(address: string): Mark {
  return { open: '', close: ` <${address}>` };
}

/** `[image: A cat]`, or `[image]` if there is no text. */
export function bracket(label: string, text = ''): string {
  return text.trim() ? `[${label}: ${text.trim()}]` : `[${label}]`;
}

export function byAuthor(label: string, author: string | undefined): string {
  return author ? `${label} by ${author}` : label;
}

export function tick(isChecked: boolean | undefined): string {
  return isChecked ? '☒' : '☐';
}

/** What goes before a heading of this level. Level 0 is body text. */
export function headingLabel(level: number): string {
  return level > 0 ? `${'#'.repeat(level)} ` : '';
}

export function oneLine(text: string): string {
  return collapseSpace(text).trim();
}

/** A row of a Markdown table. A line break stays visible, or 10 above 200 would read as 10 200. */
export function tableRow(cells: string[]): string {
  const escaped = cells.map((cell) =>
    cell
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean)
      .join(' <br> ')
      .replace(/(?<!\\)\|/g, '\\|'),
  );
  return `|${escaped.map((cell) => (untagged(cell) ? ` ${cell} |` : ` ${cell}|`)).join('')}`;
}

/** Stands in a cell that is merged with the one above it, which would otherwise read as empty. */
export const MERGED_CELL = '[as above]';

/** The text of a paragraph. Office splits runs anywhere, so neighbours share the marks that they have in common. */
export function joinSpans(spans: Span[], depth = 0): string {
  if (spans.every(({ marks, script }) => marks.length === depth && !script))
    return spans.map(({ text }) => text).join('');
  const groups = groupNeighbours(spans, ({ marks }) => marks[depth] && marks[depth].open + marks[depth].close);
  const texts = groups.map((group) => {
    const mark = group[0]!.marks[depth];
    if (!mark) return joinScripts(group);
    const text = joinSpans(group, depth + 1);
    const shown = untagged(text).trim();
    const isOwnAddress = [shown, `mailto:${shown}`].some((address) => linkTo(address).close === mark.close);
    // Only a tracked change of white space is worth a mark: it joins or splits words.
    const isBlank = !text.trim() && (!text || !mark.open.startsWith('[') || mark === HIDDEN || mark === WHITE_TEXT);
    if (isBlank) return mark === HIDDEN ? '' : text;
    return isOwnAddress ? text : mark.open + text + mark.close;
  });
  return texts.join('');
}

/** Keeps 10³ from reading as 103. Lowered text is marked only between digits, so that CO₂ is still found as CO2. */
function joinScripts(spans: Span[]): string {
  const groups = groupNeighbours(spans, ({ script }) => script);
  const tagged = groups.map((group) => group.map(({ text }) => text).join(''));
  const texts = tagged.map(untagged);
  const marked = tagged.map((text, index) => {
    const plain = texts[index]!;
    const { script } = groups[index]![0]!;
    const core = plain.trim();
    if (!script || !core || SUFFIX.test(core)) return text;
    const joinsDigits = /^\d/.test(plain) && /\d/.test(texts[index - 1]?.at(-1) ?? '');
    const runsOn = plain.endsWith(core) && /^\d/.test(texts[index + 1] ?? '');
    if (script === 'equation') return (joinsDigits ? ' ' : '') + text + (runsOn ? ' ' : '');
    if (script === 'lowered' && !joinsDigits) return text;
    const isOneTerm = /^([-+−]?[\d.,]*|\p{L}+)$/u.test(core) && !runsOn;
    return text.replace(text.trim(), (term) => (script === 'raised' ? '^' : '_') + (isOneTerm ? term : `(${term})`));
  });
  return marked.join('');
}

export function groupNeighbours<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[][] {
  const groups: Item[][] = [];
  let previous: unknown;
  for (const item of items) {
    const key = keyOf(item);
    if (groups.length > 0 && key === previous) groups.at(-1)!.push(item);
    else groups.push([item]);
    previous = key;
  }
  return groups;
}
