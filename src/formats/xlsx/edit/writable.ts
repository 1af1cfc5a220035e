import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { isOn } from '../../office/element.js';
import { cellCount, cellName, contains, rangeName, type CellRange } from '../../sheets/sheet.js';
import type { Workbook } from './workbook.js';
import { cellKey, isBlank, type Write, type Writes } from './writes.js';

/** Refuses the cells that a spreadsheet program would not let a user type into, or that other parts of the file repeat. */
export function requireWritable(writes: Writes, book: Workbook, pivotRanges: CellRange[]): void {
  const { name: sheet, worksheet } = book.sheets[book.target]!;
  const refuse = ({ row, column }: Write, fault: string, hint: string): never => {
    throw new ToolError('unsupported', `${cellName(row, column)} ${fault}. Nothing was changed.`, hint);
  };
  const within = (range: CellRange): Write[] => writesIn(writes, range);

  if (isOn(worksheet!.root.child('sheetProtection')?.attributes.sheet)) {
    const locked = [...writes.values()].find(({ row, column }) => !book.unlocked[worksheet!.styleAt(row, column)]);
    if (locked)
      refuse(locked, `is locked, as the sheet ${quote(sheet)} is protected`, 'The user must unprotect the sheet.');
  }
  for (const range of worksheet!.ranges('mergeCell')) {
    const { firstRow, firstColumn } = range;
    const covered = within(range).find(
      (write) => !isBlank(write) && (write.row > firstRow || write.column > firstColumn),
    );
    if (covered)
      refuse(covered, `is hidden in the merged range ${rangeName(range)}`, `Set ${cellName(firstRow, firstColumn)}.`);
  }
  for (const { range } of worksheet!.formulas) {
    const some = cellCount(range) > 1 ? within(range) : [];
    if (some[0] && some.length < cellCount(range))
      refuse(
        some[0],
        `is part of the array formula in ${rangeName(range)}`,
        'Set or clear all of its cells in one call, or change the cells that it reads.',
      );
  }
  for (const range of pivotRanges) {
    const [write] = within(range);
    if (write) refuse(write, `is part of the pivot table in ${rangeName(range)}`, 'Change the cells that it sums up.');
  }
  for (const { name, sheet: owner, range, headerRows, totalsRows } of book.tables.values()) {
    for (const write of owner === book.target ? within(range) : []) {
      if (write.row < range.firstRow + headerRows)
        refuse(
          write,
          `names a column of the table ${quote(name)}, to which formulas and pivot tables may refer`,
          'The user must rename it in a spreadsheet program.',
        );
      if (write.row > range.lastRow - totalsRows && !write.isTotal)
        refuse(
          write,
          `is in the totals row of the table ${quote(name)}, which the table itself defines`,
          'The user must change it in a spreadsheet program.',
        );
    }
  }
}

/** Goes through whichever is smaller, as there may be many of both ranges and writes. */
export function writesIn(writes: Writes, range: CellRange): Write[] {
  if (cellCount(range) > writes.size)
    return [...writes.values()].filter(({ row, column }) => contains(range, row, column));
  const found: Write[] = [];
  for (let row = range.firstRow; row <= range.lastRow; row++) {
    for (let column = range.firstColumn; column <= range.lastColumn; column++) {
      const write = writes.get(cellKey(row, column));
      if (write) found.push(write);
    }
  }
  return found;
}
