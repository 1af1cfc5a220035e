import { quote } from '../../../core/text.js';
import { parseTree, type LocatedElement } from '../../office/edit/tree.js';
import { cellName, MAX_ROWS, rangeOf, type CellRange } from '../../sheets/sheet.js';
import type { Dependent } from './dependents.js';
import { SPILLING } from './new-formula.js';
import { precedentsOf } from './precedents.js';
import type { PartEdits } from './part-edits.js';
import type { Position, Workbook } from './workbook.js';
import type { CellEdit } from './worksheet.js';

/** A formula's result, or a copy of cells, that the file stores. */
export interface SavedResult extends Dependent {
  kind: 'formula' | 'pivot table' | 'chart' | 'label';
  /** For messages. */
  name: string;
  at: Position;
  formula: string;
  /** Removes the saved value, or marks it for refresh, so that no program shows it as current. */
  invalidate: () => void;
}

/** Removes a formula's saved result, with that result's type (`t`) and value metadata (`vm`). */
const withoutResult: CellEdit = (cell) => {
  const results = cell.children.filter(({ name }) => name === 'v' || name === 'is');
  if (results.length === 0) return undefined;
  return cell.with({ t: undefined, vm: undefined }, cell.contentWith(results.map((result) => result.replacedBy(''))));
};

/** All the saved results of a workbook. */
export class SavedResults {
  readonly all: SavedResult[] = [];
  /** Of the pivot tables on the sheet to edit. */
  readonly pivotRanges: CellRange[] = [];
  readonly #book: Workbook;
  readonly #parts: PartEdits;
  readonly #caches = new Map<string, SavedResult[]>();

  private constructor(book: Workbook, parts: PartEdits) {
    this.#book = book;
    this.#parts = parts;
  }

  static async of(book: Workbook, parts: PartEdits): Promise<SavedResults> {
    const results = new SavedResults(book, parts);
    for (const [sheet, { relationships }] of book.sheets.entries()) {
      results.#addFormulas(sheet);
      for (const { type, target } of relationships) {
        if (type === 'pivotTable') await results.#addPivotTable(sheet, target);
        else if (type === 'drawing' && book.file.has(target)) await results.#addDrawing(sheet, target);
      }
    }
    return results;
  }

  /** Finds the cells that each result reads. Call it after tables have grown. */
  resolve(): void {
    for (const result of this.all) result.reads = precedentsOf(result.formula, result.at, this.#book);
  }

  #add(kind: SavedResult['kind'], sheet: number, formula: string, invalidate = (): void => {}): SavedResult {
    const name = `a ${kind} on ${quote(this.#book.sheets[sheet]!.name)}`;
    const result = { kind, name, at: { sheet, row: 1, column: 0 }, formula, reads: [], fills: [], invalidate };
    this.all.push(result);
    return result;
  }

  #addFormulas(sheet: number): void {
    const { name, worksheet } = this.#book.sheets[sheet]!;
    const prefix = sheet === this.#book.target ? '' : `${name}!`;
    for (const { row, column, text, range, spills } of worksheet?.formulas ?? []) {
      const mayGrow = spills && (range.lastRow > row || SPILLING.test(text));
      this.all.push({
        kind: 'formula',
        name: prefix + cellName(row, column),
        at: { sheet, row, column },
        formula: text,
        reads: [],
        fills: [{ sheet, ...range, lastRow: mayGrow ? MAX_ROWS : range.lastRow }],
        invalidate: () => worksheet!.editRange(range, withoutResult),
      });
    }
  }

  /** Its cells are plain values, which Excel replaces as it opens the file if the cache asks for that. */
  async #addPivotTable(sheet: number, part: string): Promise<void> {
    const { file, target } = this.#book;
    const range = rangeOf((await this.#tree(part)).child('location')?.attributes.ref);
    if (sheet === target) this.pivotRanges.push(range);
    const cache = (await file.relationshipsOf(part)).find(({ type }) => type === 'pivotCacheDefinition')?.target;
    if (!cache) return;
    if (!this.#caches.has(cache)) {
      const root = await this.#tree(cache);
      const sources = [...root.descendants('worksheetSource'), ...root.descendants('rangeSet')]
        // One with a relationship lies in another file.
        .filter(({ attributeNames }) => !attributeNames.some((name) => name.endsWith(':id')))
        .map(
          ({ attributes: { sheet, ref, name } }) => (sheet ? `'${sheet.replaceAll("'", "''")}'!` : '') + (ref ?? name),
        );
      const refresh = (): void => this.#parts.replace(cache, root, root.with({ refreshOnLoad: '1' }));
      this.#caches.set(cache, sources.length > 0 ? [this.#add('pivot table', sheet, sources.join(), refresh)] : []);
    }
    for (const { fills } of this.#caches.get(cache)!) fills.push({ sheet, ...range });
  }

  /**
   * Spreadsheet programs draw a chart's series from the cells, and we never show their cache. But LibreOffice and we
   * show the saved copy of a title or a text box that is linked to a cell.
   */
  async #addDrawing(sheet: number, part: string): Promise<void> {
    const addLabel = (
      part: string,
      formula: string,
      copies: LocatedElement[],
      emptied: (copy: LocatedElement) => string,
    ): unknown =>
      this.#add('label', sheet, formula, () =>
        copies.forEach((copy) => this.#parts.replace(part, copy, emptied(copy))),
      );
    for (const shape of (await this.#tree(part)).descendants('sp')) {
      const link = shape.attributes.textlink;
      if (link) addLabel(part, link, shape.descendants('t'), (text) => text.with({}, ''));
    }
    for (const { type, target } of await this.#book.file.relationshipsOf(part)) {
      if (!/^chart(Ex)?$/.test(type)) continue;
      const chart = await this.#tree(target);
      for (const { text } of chart.descendants('f')) if (text) this.#add('chart', sheet, text);
      for (const title of chart.descendants('title')) {
        const link = title.descendants('f')[0]?.text;
        if (link) addLabel(target, link, title.descendants('v'), (value) => value.with({}, ''));
      }
    }
  }

  async #tree(part: string): Promise<LocatedElement> {
    return parseTree(await this.#book.file.xml(part));
  }
}
