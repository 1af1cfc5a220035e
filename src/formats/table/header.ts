import { isPlaceholder } from './cell.js';
import { readDate } from './dates.js';
import { isCode, readNumber } from './numbers.js';
import { filledCells, usualWidth, type TableRow } from './rows.js';

/** Group names, then their parts' names, and so on. */
const MAX_HEADER_ROWS = 4;
/** A line drawn in text, as reports and SQL clients put under a header or a table. */
const RULE = /^(?:-{2,}|={2,}|_{2,})$/;

/** Where a table begins among its file's first rows: past any title, at the first row that is as wide as the rest. */
export function findTableStart(rows: TableRow[]): { index: number; isHeader: boolean } {
  const maxFilled = Math.max(...rows.map(filledCells));
  const usual = usualWidth(rows.filter((row) => row.width > 1).map(({ cells }) => cells.length));
  const width = Math.max(usual, Math.min(2, maxFilled));
  const isWellFilled = (row: TableRow): boolean => filledCells(row) * 2 >= maxFilled;
  const wideRows = rows.filter((row, at) => row.cells.length >= width && !isPreamble(row, rows[at + 1]));
  // Notes above a table can be far wider than it is.
  const index = rows.indexOf(wideRows.find(isWellFilled) ?? wideRows[0] ?? rows[0]!);
  const [above, first, below] = [rows[index - 1], rows[index]!, rows.slice(index + 1)];
  const isData = looksLikeData(first, below);

  const top = topOfHeader(rows, index);
  if (!isData && top < index) return { index: top, isHeader: true };
  // A header may leave its last columns unnamed. Among words alone, only a row that is nearly full can be one.
  if (above && filledCells(above) > 1 && isWellFilled(above) && isAllWords(above) && !isComment(above, width)) {
    const adjoins = above.number === first.number - 1;
    const isNearlyFull = filledCells(above) === width - 1 && below.length > 0 && below.every(isAllWords);
    if (isData || (adjoins && (isNearlyFull || isDataUnder(above, first, below))))
      return { index: topOfHeader(rows, index - 1), isHeader: true };
  }
  return isAboveHeader(first, below, width) ? { index: index + 1, isHeader: true } : { index, isHeader: !isData };
}

/** The index of the highest row of group names over the header at `index`, or else `index`. */
function topOfHeader(rows: TableRow[], index: number): number {
  let top = index;
  while (top > 0 && isGroupRow(rows[top - 1]!, rows[top]!, rows.slice(top + 1))) top--;
  return top;
}

/** Whether a row as wide as the table is a title that holds the separator, or a narrow table's group names. */
function isAboveHeader(row: TableRow, below: TableRow[], width: number): boolean {
  const [next, ...body] = below;
  if (!next || filledCells(next) < width || !isUnits(next, body) || isSubheader(row, next, body)) return false;
  const isWidest = below.every(({ cells }) => cells.length < row.cells.length);
  return isWidest || (!looksLikeData(row, below) && next.cells.some(isName));
}

/** How many of `rows`, the first of which is a header, clearly make up that header: names, then a row of units or codes. */
export function countHeaderRows(rows: TableRow[]): number {
  const count = 1 + countWhile(rows, 1, isSubheader);
  const [next, body] = [rows[count], rows.slice(count + 1)];
  return next && (isUnits(next, body) || restates(rows[count - 1]!, next, body)) ? count + 1 : count;
}

/** How many of `rows` in a run from `start` on pass a test, which gets the row above, the row and those below. */
export function countWhile(
  rows: TableRow[],
  start: number,
  test: (upper: TableRow, lower: TableRow, body: TableRow[]) => boolean,
): number {
  let end = start;
  while (end < MAX_HEADER_ROWS && rows[end] && test(rows[end - 1]!, rows[end]!, rows.slice(end + 1))) end++;
  return end - start;
}

/** How many of a header's `rows` give names, as opposed to units or codes under names that are complete. */
export function countNameRows(rows: TableRow[]): number {
  const addsNames = (lower: TableRow, upper: TableRow): boolean =>
    partsOf(upper, lower).length > 0 || lower.cells.findIndex(Boolean) < upper.cells.findIndex(Boolean);
  return 1 + rows.findLastIndex((row, at) => at === 0 || addsNames(row, rows[at - 1]!));
}

/** The columns' names. A group's name covers the columns up to the next: `Travel,,` over `Rail,Taxi` is in both names. */
export function joinHeaderRows(rows: TableRow[]): string[] {
  const width = Math.max(...rows.map(({ cells }) => cells.length));
  let path: string[] = [];
  return Array.from({ length: width }, (_, column) => {
    const own = rows.map(({ cells }) => cells[column] ?? '');
    const level = own.findIndex(Boolean);
    path = level < 0 ? [] : [...path.slice(0, level), ...own.slice(level)];
    return [...new Set(path.filter(Boolean))].join(' ').replace(/\s*\n\s*/g, ' ');
  });
}

/** The column where the group that covers `index` starts. A merged cell is saved with gaps after it, or repeated. */
function groupOf({ cells }: TableRow, index: number): number {
  let start = cells.findLastIndex((cell, at) => cell && at <= index);
  while (start > 0 && cells[start - 1] === cells[start]) start--;
  return start;
}

/** The columns in which `lower` may name a further part of a group in `upper`. */
export function partsOf(upper: TableRow, { cells }: TableRow): number[] {
  return [...cells.keys()].filter((index) => {
    const firstPart = cells[groupOf(upper, index)];
    return cells[index] && firstPart && cells[index] !== firstPart;
  });
}

/** Whether `lower` clearly names the parts of a group in `upper`. */
function isSubheader(upper: TableRow, lower: TableRow, body: TableRow[]): boolean {
  const parts = partsOf(upper, lower);
  if (parts.length === 0 || body.length === 0 || !isAllNames(lower)) return false;
  const isAboveFigure = (index: number): boolean => body.some((row) => figureKind(row.cells[index]));
  const isOverFigures = (index: number): boolean =>
    !upper.cells[index] && isAboveFigure(index) && isAboveFigure(groupOf(upper, index));
  if (isAllWords(lower) && parts.some(isOverFigures)) return true;
  // Over text, it cannot be told from a record such as `Ann,Lee,absent`, unless the other names span both rows.
  const grouped = new Set(parts.flatMap((index) => [index, groupOf(upper, index)]));
  const others = [...upper.cells.keys()].filter((index) => upper.cells[index] && !grouped.has(index));
  const isOwnName = (index: number): boolean => lower.cells[index] === upper.cells[index];
  const isRecordText = (index: number): boolean => !!lower.cells[index] && !isOwnName(index) && !isAboveFigure(index);
  const endsInGroup = lower.cells.length > upper.cells.length;
  if (continuesDown(upper, lower) && (endsInGroup || !others.some(isRecordText))) return true;
  return others.some((index) => isOwnName(index) && !recurs(lower, index, body));
}

/** Whether most of `lower` is the names in `upper` spelled as codes, as `first_name` under `First name`. */
function restates(upper: TableRow, lower: TableRow, body: TableRow[]): boolean {
  const fold = (cell = ''): string => cell.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const same = lower.cells.filter(
    (cell, index) => fold(cell) && fold(cell) === fold(upper.cells[index]) && !recurs(lower, index, body),
  );
  return same.length > 1 && same.length * 2 > filledCells(lower) && isAllWords(lower);
}

/** Whether a row's cell is found again in its column, as a ticked option is under the option's name. */
export function recurs({ cells }: TableRow, index: number, body: TableRow[]): boolean {
  return body.some((row) => row.cells[index] === cells[index]);
}

/** Whether the row above a header holds its groups' names, as opposed to a title in several cells. */
function isGroupRow(above: TableRow, header: TableRow, body: TableRow[]): boolean {
  const names = header.cells.filter(Boolean);
  return (
    above.number === header.number - 1 &&
    filledCells(above) > 1 &&
    isAllNames(above) &&
    (continuesDown(above, header) || new Set(names).size < names.length) &&
    isSubheader(above, header, body)
  );
}

/** Whether the first name in `upper` spans both rows. */
function continuesDown(upper: TableRow, lower: TableRow): boolean {
  const first = upper.cells.findIndex(Boolean);
  return !lower.cells[first] || lower.cells[first] === upper.cells[first];
}

export function isAllNames({ cells }: TableRow): boolean {
  return cells.every((cell) => [undefined, 'year'].includes(figureKind(cell)));
}

/** `# text`, but not a value such as `#fff`. Also a rule, and the fence around a table copied from a chat. */
export function isComment(row: TableRow, width: number): boolean {
  const { cells } = row;
  const first = cells[0]!;
  const split = row.width > 1;
  if (first.startsWith('#')) return cells.length < width && (!split || first.startsWith('# '));
  if (RULE.test(first)) return width > 1 && cells.every((cell) => /^[-=_]*$/.test(cell));
  return !split && first.startsWith('```');
}

export function mayStartComment(firstCell: string): boolean {
  return firstCell[0] === '#' || firstCell[0] === '`' || RULE.test(firstCell);
}

/** A row under the header that has only words, and only above numbers or dates: `kg`, `%`, `dd/mm/yyyy`. */
function isUnits({ cells }: TableRow, below: TableRow[]): boolean {
  const words = [...cells.entries()].filter(([, cell]) => cell && !isPlaceholder(cell));
  const isAboveFigures = (index: number): boolean =>
    below.filter((row) => figureKind(row.cells[index])).length * 2 > below.length;
  return (
    cells.length > 1 && words.length > 0 && words.every(([index, cell]) => !figureKind(cell) && isAboveFigures(index))
  );
}

/** As wide as a narrow table, yet above it: `Account:,12345`, or `# by Ann, in May` over a header. */
function isPreamble({ cells: [first = '', second = ''] }: TableRow, next: TableRow | undefined): boolean {
  if (!next) return false;
  return first.startsWith('# ') ? isAllWords(next) : first.endsWith(':') && second !== '' && !second.endsWith(':');
}

/** It holds a number or a date other than a year, and each of its cells is of a kind that its column has further down. */
function looksLikeData({ cells }: TableRow, below: TableRow[]): boolean {
  const kinds = cells.map(figureKind);
  // With no other row to compare, only a date beside a number tells: a statement with one entry.
  if (below.length === 0) return kinds.includes('date') && kinds.includes('number');
  const isUsual = kinds.every((kind, at) => !cells[at] || below.some((row) => figureKind(row.cells[at]) === kind));
  return isUsual && kinds.some((kind) => kind && kind !== 'year');
}

/** Whether `row` looks like data in the columns that `header` names, whatever it holds beyond them. */
function isDataUnder(header: TableRow, row: TableRow, below: TableRow[]): boolean {
  const named = { ...row, cells: row.cells.slice(0, header.cells.length) };
  return below.length === 0 ? !isAllNames(named) : looksLikeData(named, below);
}

/** As opposed to a unit, which is short or has other signs than letters. */
function isName(cell: string): boolean {
  return /^[\p{L}_ ]{6,}$/u.test(cell);
}

function isAllWords({ cells }: TableRow): boolean {
  return cells.every((cell) => !figureKind(cell));
}

/** Undefined for a word, or an empty or missing cell. */
export function figureKind(cell = ''): 'year' | 'number' | 'date' | undefined {
  if (/^(19|20)\d\d$/.test(cell)) return 'year';
  if (isCode(cell) || readNumber(cell)) return 'number';
  return readDate(cell) ? 'date' : undefined;
}
