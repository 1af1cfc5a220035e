import { checkPosition, type Cell, type CellComment, type CellRange, type Row } from './sheet.js';

/** Links and comments, which Excel stores apart from the cells, and may put on an empty one. */
export class Annotations {
  readonly #byRow = new Map<number, Map<number, Pick<Cell, 'link' | 'comments'>>>();
  readonly #rangeLinks: { range: CellRange; link: string }[] = [];

  addComment(row: number, column: number, { author, text }: CellComment): void {
    // Excel begins a note with its author's name.
    const body = author && text.startsWith(`${author}:`) ? text.slice(author.length + 1) : text;
    (this.#at(row, column).comments ??= []).push({ author: author || undefined, text: body.trim() });
  }

  /** Of a range, the first cell gets the link, and so does each other that holds something. */
  addLink(range: CellRange, link: string): void {
    if (!link) return;
    this.#at(range.firstRow, range.firstColumn).link = link;
    if (range.lastRow > range.firstRow || range.lastColumn > range.firstColumn) this.#rangeLinks.push({ range, link });
  }

  /** Takes every row that the sheet stores, in order, and gives those that hold a cell or an annotation. */
  async *applyTo(batches: AsyncIterable<Row[]> | Iterable<Row[]>): AsyncGenerator<Row[]> {
    const pending = [...this.#byRow.keys()].sort((a, b) => b - a);
    const upcoming = this.#rangeLinks.toSorted((a, b) => b.range.firstRow - a.range.firstRow);
    let active: typeof upcoming = [];
    const unstoredBefore = (number: number, rows: Row[]): Row[] => {
      while (pending.at(-1)! < number) rows.push(this.#annotate({ number: pending.pop()!, hidden: false, cells: [] }));
      return rows;
    };
    for await (const batch of batches) {
      const rows: Row[] = [];
      for (const row of batch) {
        unstoredBefore(row.number, rows);
        while (upcoming.length > 0 && upcoming.at(-1)!.range.firstRow <= row.number) active.push(upcoming.pop()!);
        if (active.length > 0) active = active.filter(({ range }) => range.lastRow >= row.number);
        for (const { range, link } of active)
          for (const cell of row.cells.slice(range.firstColumn, range.lastColumn + 1)) if (cell) cell.link = link;
        if (pending.at(-1) === row.number) {
          pending.pop();
          this.#annotate(row);
        }
        if (row.cells.length > 0) rows.push(row);
      }
      if (rows.length > 0) yield rows;
    }
    if (pending.length > 0) yield unstoredBefore(Infinity, []);
  }

  #annotate(row: Row): Row {
    for (const [column, annotation] of this.#byRow.get(row.number)!)
      row.cells[column] = { ...(row.cells[column] ?? { kind: 'empty', text: '' }), ...annotation };
    return row;
  }

  #at(row: number, column: number): Pick<Cell, 'link' | 'comments'> {
    checkPosition(row, column);
    if (!this.#byRow.has(row)) this.#byRow.set(row, new Map());
    const columns = this.#byRow.get(row)!;
    if (!columns.has(column)) columns.set(column, {});
    return columns.get(column)!;
  }
}
