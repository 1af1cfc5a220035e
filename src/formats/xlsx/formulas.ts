import { columnName, columnOf, MAX_COLUMNS, MAX_ROWS } from '../sheets/sheet.js';

/** Strings, quoted sheet names and table columns, where `A1` is no reference. */
const OPAQUE = /"[^"]*"|'[^']*'|\[(?:[^[\]]|\[[^[\]]*\])*\]/u.source;
/** A cell, whole columns or whole rows. The lookarounds keep out `LOG10(`, a sheet named `Q1!` and parts of names. */
const REFERENCE =
  /(?<![\p{L}\p{N}_.$])(\$?[A-Z]{1,3}\$?\d+|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d+:\$?\d+)(?![\p{L}\p{N}_.(![])/u.source;
const TOKEN = new RegExp(`${OPAQUE}|${REFERENCE}`, 'gu');

/** A shared formula is stored once. Each other cell has it as if it had been copied `rows` down and `columns` right. */
export function shiftFormula(formula: string, rows: number, columns: number): string {
  return formula.replace(TOKEN, (token, reference?: string) => {
    // A name such as `TAX2024` looks like a cell, but one such as `ZZZ1` lies outside the grid.
    if (!reference || columnOf(reference.replace('$', '')) >= MAX_COLUMNS) return token;
    return reference.replace(/\$?(?:[A-Z]+|\d+)/g, (part) => {
      if (part.startsWith('$')) return part;
      return /\d/.test(part)
        ? String(((Number(part) - 1 + rows + MAX_ROWS) % MAX_ROWS) + 1)
        : columnName((columnOf(part) + columns + MAX_COLUMNS) % MAX_COLUMNS);
    });
  });
}
