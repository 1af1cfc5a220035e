import { deserialize, serialize } from 'node:v8';
import type { CellRange, Row } from '../sheets/sheet.js';

const BATCH_ROWS = 500;

export interface Drawing {
  kind: 'image' | 'text box' | 'embedded object';
  at?: string;
  text: string;
  /** The folder of an embedded object, such as a chart. */
  folder?: string;
}

/**
 * All of a workbook's sheets are in one XML part, which is parsed once. Their rows are kept serialised, in a fraction
 * of the memory that the XML or the objects would take.
 */
export class StoredSheet {
  readonly merges: CellRange[] = [];
  readonly hiddenColumns: number[] = [];
  readonly drawings: Drawing[] = [];
  readonly #batches: Buffer[] = [];
  #latest: Row[] = [];

  constructor(
    readonly name: string,
    readonly hidden: boolean,
    /** The page style that it is printed with. */
    readonly masterPage?: string,
  ) {}

  add(row: Row): void {
    if (this.#latest.push(row) === BATCH_ROWS) this.flush();
  }

  flush(): void {
    if (this.#latest.length > 0) this.#batches.push(serialize(this.#latest));
    this.#latest = [];
  }

  *rows(): Generator<Row[]> {
    for (const batch of this.#batches) yield deserialize(batch) as Row[];
  }
}
