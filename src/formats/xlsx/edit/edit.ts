import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { identify } from '../../extract/identify.js';
import type { InputFile } from '../../format.js';
import { rewritePackage } from '../../office/rewrite.js';
import { containerOf, formatByExtension } from '../../registry.js';
import { cellName, rangeAt } from '../../sheets/sheet.js';
import { appendRows } from './append.js';
import { removeFromCalcChain } from './calc-chain.js';
import { staleAfter } from './dependents.js';
import { updateLinks } from './links.js';
import { storedFormula } from './new-formula.js';
import { typeNumericText } from './numeric-text.js';
import { describeWrites, notesOn } from './report.js';
import { SavedResults } from './results.js';
import { notesOnShortRanges } from './short-ranges.js';
import { PartEdits } from './part-edits.js';
import { openWorkbook, type Workbook } from './workbook.js';
import type { StoredFormula, Worksheet } from './worksheet.js';
import { requireWritable } from './writable.js';
import { cellKey, cellXml, isBlank, parseCell, xmlText, type Value, type Write, type Writes } from './writes.js';

export interface SheetEdit {
  sheet?: string;
  cells?: { cell: string; value?: Value; formula?: string }[];
  appendRows?: Value[][];
  /** How many cells to describe. */
  maxLines: number;
}

export interface EditedWorkbook {
  /** Absent if nothing changed. */
  bytes?: Uint8Array;
  sheet: string;
  /** How many cells were set. */
  cells: number;
  /** The old and the new contents of each. */
  lines: string[];
  notes: string[];
}

/** Sets cells of one sheet, and drops the saved results that depend on them. All else stays as it is stored. */
export async function editWorkbook(input: InputFile, request: SheetEdit): Promise<EditedWorkbook> {
  const format = containerOf(input.bytes) && (await identify(input, formatByExtension(input.shown)));
  if (format?.name !== 'XLSX') {
    const hint = format?.hasSheets ? 'The user must save a copy as XLSX.' : undefined;
    throw new ToolError('unsupported', `${quote(input.shown)} is not an XLSX workbook.`, hint);
  }
  const book = await openWorkbook(input, request.sheet);
  const { target } = book;
  const { name: sheet, worksheet } = book.sheets[target] as { name: string; worksheet: Worksheet };
  const parts = new PartEdits();
  const results = await SavedResults.of(book, parts);
  const appended = request.appendRows?.length ? await appendRows(request.appendRows, book, results, parts) : undefined;
  const writes = addCells(appended?.writes ?? new Map<number, Write>(), request.cells ?? [], book, worksheet);
  requireWritable(writes, book, results.pivotRanges);
  const numberNotes = await typeNumericText(writes, appended?.footer.modelRow ?? worksheet.lastRow, book);

  const replaced = new Map(
    worksheet.formulas
      .filter(({ row, column }) => writes.has(cellKey(row, column)))
      .map((formula) => [cellKey(formula.row, formula.column), formula]),
  );
  const wasFilled = ({ row, column }: Write): boolean => (worksheet.cells(row).get(column)?.children.length ?? 0) > 0;
  const changed = [...writes.values()].filter((write) => !isBlank(write) || wasFilled(write));
  if (changed.length === 0) return { sheet, cells: 0, lines: [], notes: [] };

  results.resolve();
  const remaining = results.all.filter(
    ({ kind, at }) => kind !== 'formula' || at.sheet !== target || !writes.has(cellKey(at.row, at.column)),
  );
  const ranges = [...changed.map(({ row, column }) => rangeAt(row, column)), ...(appended?.grown ?? [])];
  const isStale = staleAfter(
    ranges.map((range) => ({ sheet: target, ...range })),
    remaining,
  );
  const stale = remaining.filter((result) => isStale.has(result));
  for (const result of stale) result.invalidate();
  unshare([...replaced.values()], worksheet);

  const described = new Map(changed.slice(0, request.maxLines).map((write) => [write, '']));
  for (const write of writes.values()) {
    worksheet.edit(write.row, write.column, (cell, isStored) => {
      if (!isStored && isBlank(write) && write.style === worksheet.styleAt(write.row, write.column)) return undefined;
      const xml = cellXml(cell, write, book);
      if (described.has(write)) described.set(write, xml);
      return xml;
    });
  }
  for (const { part, worksheet } of book.sheets) worksheet?.save(part, parts);
  await removeFromCalcChain(
    new Set([...replaced.values()].map(({ row, column }) => cellName(row, column))),
    book,
    parts,
  );

  const lines = await describeWrites(described, replaced, book);
  const linkNotes = await updateLinks(writes, book, parts);
  const appendNotes = appended ? [...appended.notes, ...notesOnShortRanges(appended, changed, remaining, book)] : [];
  const notes = [...appendNotes, ...notesOn(changed, stale, appended, book), ...numberNotes, ...linkNotes];
  return { bytes: await rewritePackage(input.bytes, parts.toChanges()), sheet, cells: changed.length, lines, notes };
}

/** Adds the named cells to `writes`. One may fill a gap in an appended row, which is how such a row gets a formula. */
function addCells(
  writes: Writes,
  cells: NonNullable<SheetEdit['cells']>,
  book: Workbook,
  worksheet: Worksheet,
): Writes {
  const named = new Set<number>();
  for (const { cell, value, formula } of cells) {
    const { row, column } = parseCell(cell);
    const key = cellKey(row, column);
    if ((value === undefined) === (formula === undefined) && !(formula && (value ?? '') === ''))
      throw new ToolError(
        'invalid_arguments',
        `${cellName(row, column)} needs either "value" or "formula".`,
        'A value of null clears it.',
      );
    if (named.has(key) || (writes.get(key)?.value ?? null) !== null)
      throw new ToolError('invalid_arguments', `${cellName(row, column)} is set twice.`);
    named.add(key);
    writes.set(key, {
      row,
      column,
      style: writes.get(key)?.style ?? worksheet.styleAt(row, column),
      ...(formula === undefined
        ? { value }
        : { formula: storedFormula(formula, { sheet: book.target, row, column }, book) }),
    });
  }
  return writes;
}

/** A shared formula's text is stored in its master cell alone. If that is replaced, the others each get their own. */
function unshare(replaced: StoredFormula[], worksheet: Worksheet): void {
  const groups = new Set(replaced.filter(({ isMaster }) => isMaster).map(({ group }) => group));
  for (const { row, column, text, group } of worksheet.formulas) {
    if (group === undefined || !groups.has(group)) continue;
    worksheet.editFirst(row, column, (cell) => {
      const formula = cell.child('f')!;
      const own = formula.with({ t: undefined, si: undefined, ref: undefined }, xmlText(text));
      return cell.with({}, cell.contentWith([formula.replacedBy(own)]));
    });
  }
}
