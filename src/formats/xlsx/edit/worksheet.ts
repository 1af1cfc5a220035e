import { parseTree, type LocatedElement, type Splice } from '../../office/edit/tree.js';
import { isOn } from '../../office/element.js';
import {
  cellName,
  checkPosition,
  columnOf,
  extendRange,
  rangeAt,
  rangeName,
  rangeOf,
  type CellRange,
} from '../../sheets/sheet.js';
import { decodeXstring } from '../cells.js';
import { shiftFormula } from '../formulas.js';
import type { PartEdits } from './part-edits.js';

export interface StoredFormula {
  row: number;
  column: number;
  /** As it applies to this cell, even if it is shared. Empty for a data table. */
  text: string;
  /** The cells that hold its result: several for an array formula or a data table. */
  range: CellRange;
  type?: string;
  /** The index of a shared formula, and whether this is the cell that stores its text. */
  group?: string;
  isMaster: boolean;
  /** Whether it is a dynamic array, whose result may grow. */
  spills: boolean;
}

interface StoredRow {
  element: LocatedElement;
  cells: Map<number, LocatedElement>;
}

/** Gives a cell's new XML, or nothing to leave it. A cell that the sheet does not store comes as an empty one. */
export type CellEdit = (cell: LocatedElement, isStored: boolean) => string | undefined;

function holdsSomething(cell: LocatedElement): boolean {
  return cell.children.some(({ name, text }) => name === 'f' || name === 'is' || (name === 'v' && text !== ''));
}

/** A sheet's XML, with an index of its rows and formulas. A row is parsed again when it is needed, to bound memory. */
export class Worksheet {
  /** Without its rows. */
  readonly root: LocatedElement;
  readonly formulas: StoredFormula[] = [];
  /** The first and last row with a value or a formula, or 0. */
  firstRow = 0;
  lastRow = 0;
  readonly #xml: string;
  readonly #spans = new Map<number, { start: number; end: number }>();
  readonly #parsed = new Map<number, StoredRow | undefined>();
  readonly #edits = new Map<number, Map<number, CellEdit>>();
  readonly #columns: LocatedElement[];
  #isOrdered = true;

  constructor(xml: string) {
    this.#xml = xml;
    let number = 0;
    this.root = parseTree(xml, (element) => {
      if (element.name !== 'row' || element.parent?.name !== 'sheetData') return false;
      const previous = number;
      number = Number(element.attributes.r ?? number + 1);
      this.#isOrdered &&= number > previous;
      this.#spans.set(number, { start: element.start, end: element.end });
      for (const [column, cell] of this.#cellsOf(element)) this.#indexCell(cell, number, column);
      return true;
    });
    this.#columns = this.root.descendants('col');
    const masters = new Map(this.formulas.filter(({ isMaster }) => isMaster).map((master) => [master.group, master]));
    for (const formula of this.formulas) {
      const master = formula.group !== undefined && !formula.text && masters.get(formula.group);
      if (master) formula.text = shiftFormula(master.text, formula.row - master.row, formula.column - master.column);
    }
  }

  #indexCell(cell: LocatedElement, row: number, column: number): void {
    checkPosition(row, column);
    if (!holdsSomething(cell)) return;
    this.firstRow ||= row;
    this.lastRow = Math.max(this.lastRow, row);
    const formula = cell.child('f');
    if (!formula) return;
    const { t: type, si, ref } = formula.attributes;
    const isShared = type === 'shared';
    // The other cells of a dynamic array may have an empty element.
    if (!formula.text && !isShared && type !== 'dataTable') return;
    this.formulas.push({
      row,
      column,
      text: decodeXstring(formula.text),
      range: ref && !isShared ? rangeOf(ref) : rangeAt(row, column),
      type,
      group: isShared ? si : undefined,
      isMaster: isShared && formula.text !== '',
      spills: cell.attributes.cm !== undefined,
    });
  }

  #cellsOf(row: LocatedElement): Map<number, LocatedElement> {
    const cells = new Map<number, LocatedElement>();
    let column = -1;
    for (const cell of row.children) {
      if (cell.name !== 'c') continue;
      const previous = column;
      column = cell.attributes.r ? columnOf(cell.attributes.r) : column + 1;
      this.#isOrdered &&= column > previous;
      cells.set(column, cell);
    }
    return cells;
  }

  #parseRow(number: number): StoredRow | undefined {
    const span = this.#spans.get(number);
    const element = span && parseTree(this.#xml.slice(span.start, span.end));
    return element && { element, cells: this.#cellsOf(element) };
  }

  #row(number: number): StoredRow | undefined {
    if (!this.#parsed.has(number)) this.#parsed.set(number, this.#parseRow(number));
    return this.#parsed.get(number);
  }

  /** The stored cells of a row, by column. */
  cells(row: number): ReadonlyMap<number, LocatedElement> {
    return this.#row(row)?.cells ?? new Map();
  }

  /** Those of `cells` that have a value or a formula. */
  filledCells(row: number): ReadonlyMap<number, LocatedElement> {
    return new Map([...this.cells(row)].filter(([, cell]) => holdsSomething(cell)));
  }

  /** The index of the style that a cell has, or that it gets from its row or column when something is typed into it. */
  styleAt(row: number, column: number): number {
    const stored = this.#row(row);
    const cell = stored?.cells.get(column);
    if (cell) return Number(cell.attributes.s ?? 0);
    if (isOn(stored?.element.attributes.customFormat)) return Number(stored!.element.attributes.s ?? 0);
    const span = this.#columns.find(
      ({ attributes: { min, max } }) => Number(min) <= column + 1 && column < Number(max),
    );
    return Number(span?.attributes.style ?? 0);
  }

  /** The `ref` of each element of this name, such as `mergeCell`. */
  ranges(name: string): CellRange[] {
    return this.root.descendants(name).map(({ attributes }) => rangeOf(attributes.ref));
  }

  /** A later edit of a cell replaces an earlier one. */
  edit(row: number, column: number, edit: CellEdit): void {
    if (!this.#edits.has(row)) this.#edits.set(row, new Map());
    this.#edits.get(row)!.set(column, edit);
  }

  /** Edits a stored cell ahead of the edit that it may already have. */
  editFirst(row: number, column: number, first: (cell: LocatedElement) => string): void {
    const then = this.#edits.get(row)?.get(column);
    this.edit(row, column, (cell) => {
      const xml = first(cell);
      return then?.(parseTree(xml), true) ?? xml;
    });
  }

  /** Edits the stored cells of a range. */
  editRange({ firstRow, lastRow, firstColumn, lastColumn }: CellRange, edit: CellEdit): void {
    if (firstRow === lastRow && firstColumn === lastColumn) return this.edit(firstRow, firstColumn, edit);
    for (let row = firstRow; row <= Math.min(lastRow, this.lastRow); row++)
      for (const column of this.cells(row).keys())
        if (column >= firstColumn && column <= lastColumn) this.edit(row, column, edit);
  }

  /** Applies the edits. Nothing is ever removed, so rows and cells that give no position keep theirs. */
  save(part: string, parts: PartEdits): void {
    if (this.#edits.size === 0) return;
    if (!this.#isOrdered) throw new Error(`the rows or cells of its part ${part} are out of order`);
    const data = this.root.child('sheetData')!;
    const added: CellRange = { firstRow: Infinity, lastRow: 0, firstColumn: Infinity, lastColumn: 0 };
    const splices = mergeInOrder(this.#spans, this.#edits, data.contentEnd, (number, edits) => {
      const { element, cells } = this.#parsed.get(number) ??
        this.#parseRow(number) ?? {
          element: parseTree(`<${data.prefix}row r="${number}"/>`),
          cells: new Map<number, LocatedElement>(),
        };
      let hasGrown = false;
      const end = element.child('extLst')?.start ?? element.contentEnd;
      const inRow = mergeInOrder(cells, edits, end, (column, edit) => {
        const stored = cells.get(column);
        const xml = edit(
          stored ?? parseTree(`<${data.prefix}c r="${cellName(number, column)}"/>`),
          stored !== undefined,
        );
        if (xml && !stored) {
          hasGrown = true;
          extendRange(added, rangeAt(number, column));
        }
        return xml;
      });
      // `spans` is an optional hint at the columns in use.
      return inRow.length > 0
        ? element.with(hasGrown ? { spans: undefined } : {}, element.contentWith(inRow))
        : undefined;
    });
    if (splices.length > 0) parts.replace(part, data, data.with({}, data.contentWith(splices)));
    const dimension = this.root.child('dimension');
    if (!dimension?.attributes.ref || added.lastRow === 0) return;
    // Some programs read only what the dimension covers.
    extendRange(added, rangeOf(dimension.attributes.ref));
    parts.replace(part, dimension, dimension.with({ ref: rangeName(added) }));
  }
}

/** Splices that replace the stored item of each edit's position, or insert one in its place in the ascending order. */
function mergeInOrder<Edit>(
  stored: ReadonlyMap<number, { start: number; end: number }>,
  edits: Map<number, Edit>,
  end: number,
  xmlOf: (position: number, edit: Edit) => string | undefined,
): Splice[] {
  const entries = stored.entries();
  let next = entries.next().value;
  return [...edits]
    .sort(([a], [b]) => a - b)
    .flatMap(([position, edit]) => {
      while (next && next[0] < position) next = entries.next().value;
      const start = next?.[1].start ?? end;
      const text = xmlOf(position, edit);
      return text === undefined ? [] : { start, end: next?.[0] === position ? next[1].end : start, text };
    });
}
