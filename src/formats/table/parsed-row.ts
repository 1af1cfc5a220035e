import type { Cell } from './cell.js';
import type { TableRow } from './rows.js';
import type { Figures, RunningSums, TotalLabel } from './totals.js';

/** A row with its cells parsed. An empty cell is `undefined`. */
export interface ParsedRow {
  row: TableRow;
  cells: (Cell | undefined)[];
  /** Set if a cell has a word such as `Total`. */
  label: TotalLabel | undefined;
  /** Whether it has only numbers and none in the first column, as a spreadsheet's AutoSum leaves. */
  isUnlabelled: boolean;
}

export function hasFigures({ cells }: ParsedRow): boolean {
  return cells.some((cell) => cell?.number);
}

export function figuresOf({ cells }: ParsedRow): Figures {
  return Array.from(cells, (cell) => cell?.number);
}

/** The sums as they would be with `extra` rows counted. It changes `sums`. */
export function addToSums({ rows, sums }: RunningSums, extra: ParsedRow[]): RunningSums {
  for (const parsed of extra) {
    for (const [column, number] of figuresOf(parsed).entries()) {
      sums[column]![0] += number?.point?.value ?? 0;
      sums[column]![1] += number?.comma?.value ?? 0;
    }
  }
  return { rows: rows + extra.length, sums };
}

/** Whether the row has a date or words besides its label, as a record has and a total has not. */
export function isRecord({ cells }: ParsedRow): boolean {
  return cells.some((cell) => cell && !cell.label && cell.kind !== 'number' && cell.kind !== 'placeholder');
}

/** Whether it has figures, and a label that would suit a total. */
export function looksLikeTotal(parsed: ParsedRow): boolean {
  return (parsed.label === 'bare' || (parsed.label === 'named' && !isRecord(parsed))) && hasFigures(parsed);
}

/** `North Total`, as a spreadsheet's subtotals are labelled. */
export function endsInTotal({ cells }: ParsedRow): boolean {
  return cells.some((cell) => cell?.label && / total$/i.test(cell.text));
}
