import { bracket, groupNeighbours, MERGED_CELL, oneLine } from '../office/marks.js';
import type { TextBuilder } from '../text-builder.js';
import { child, children, findAll, paddedText, TYPE, type PptRecord } from './records.js';
import { writeText, type TextContext } from './text.js';

const SHAPE_OPTION = { wordArt: 0xc0, picture: 0x104, description: 0x381, table: 0x39f };
/** An option has 14 bits for its number and two flags, then 32 for its value or the size of its data. */
const OPTION = { bytes: 6, number: 0x3fff, hasData: 0x8000 };
/** Positions are in 576ths of an inch. */
const TWIPS_PER_UNIT = 2.5;
/** A cell that reaches further into the next row is merged with it. */
const MAX_OVERLAP = 8;

interface ShapeContext extends TextContext {
  /** See `Slide`. */
  outline: PptRecord[][];
}

/** Writes a shape, or all those within a record. */
export function writeShapes(out: TextBuilder, record: PptRecord, context: ShapeContext): void {
  const inner = record.isContainer ? children(record) : [];
  if (record.type === TYPE.shape) writeShape(out, record, context);
  else if (record.type === TYPE.group && inner[0] && optionsOf(inner[0]).get(SHAPE_OPTION.table)?.value) {
    writeTable(out, inner.slice(1), context);
  } else for (const each of inner) writeShapes(out, each, context);
}

function writeShape(out: TextBuilder, shape: PptRecord, context: ShapeContext): void {
  const options = optionsOf(shape);
  const description = oneLine(options.get(SHAPE_OPTION.description)?.text ?? '');
  if (findAll(shape, TYPE.objectReference).length > 0) out.write(bracket('embedded object', description));
  else if (options.has(SHAPE_OPTION.picture)) out.write(bracket('image', description));
  out.write(options.get(SHAPE_OPTION.wordArt)?.text ?? '');
  const box = child(shape, TYPE.textBox);
  const index = box && child(box, TYPE.outlineReference)?.body.readUInt32LE();
  const records = index === undefined ? box && children(box) : context.outline[index];
  if (records) writeText(out, [...records, ...findAll(shape, TYPE.numbering)], context);
  out.endParagraph();
}

/** A table is a group of shapes, whose positions give their rows and columns. Its borders have no area. */
function writeTable(out: TextBuilder, shapes: PptRecord[], context: ShapeContext): void {
  const cells = shapes.flatMap((shape) => {
    const anchor = child(shape, TYPE.childAnchor)?.body;
    const [left = 0, top = 0, right = 0, bottom = 0] = [0, 4, 8, 12].map((at) => anchor?.readInt32LE(at));
    return child(shape, TYPE.textBox) || (left !== right && top !== bottom) ? { shape, left, top, bottom } : [];
  });
  cells.sort((a, b) => a.top - b.top);
  out.setTableDepth(1);
  let row: typeof cells = [];
  for (const own of groupNeighbours(cells, ({ top }) => top)) {
    const { top } = own[0]!;
    const lefts = new Set(own.map(({ left }) => left));
    const merged = row.filter(({ left, bottom }) => bottom > top + MAX_OVERLAP && !lefts.has(left));
    row = [...merged, ...own].sort((a, b) => a.left - b.left);
    for (const cell of row) {
      if (cell.top === top) writeShape(out, cell.shape, context);
      else out.write(MERGED_CELL);
      out.endCell();
    }
    out.endRow(row.map(({ left }) => left * TWIPS_PER_UNIT));
  }
  out.setTableDepth(0);
}

/** A shape's options by their number. The data of long ones follows the list. */
function optionsOf(shape: PptRecord): Map<number, { value: number; text?: string }> {
  const options = new Map<number, { value: number; text?: string }>();
  for (const { type, instance: count, body } of children(shape)) {
    if (type !== TYPE.options && type !== TYPE.moreOptions) continue;
    for (let index = 0, data = count * OPTION.bytes; index < count; index++) {
      const [id, value] = [body.readUInt16LE(index * OPTION.bytes), body.readUInt32LE(index * OPTION.bytes + 2)];
      const text = id & OPTION.hasData ? paddedText(body.subarray(data, (data += value))) : undefined;
      options.set(id & OPTION.number, { value, text });
    }
  }
  return options;
}
