import { count, quote } from '../../core/text.js';
import type { Cell } from './cell.js';
import type { ColumnScanner } from './column-scanner.js';
import type { ColumnStats, Range } from './column-stats.js';
import { isCurrency } from './currency.js';
import { formatDate, formatExactDate, fromDayNumber } from './dates.js';
import { formatDecimal, withDigits, type Decimal } from './decimal.js';
import { isDottedNumbering, possibleNumbering } from './numbering.js';
import { textAt, type RowBatch } from './rows.js';
import type { Shape } from './shapes.js';
import type { Column, Value, Variant, Variants } from './table.js';

/** The widest decimal type of SQL engines. */
const MAX_PRECISION = 38;
const COMMONEST_VALUES = 3;
/** A spreadsheet's serial numbers for the days from 1954 to 2119. */
const LIKELY_DAY_NUMBERS = { min: 20_000, max: 80_000 };

/** The variants that the rest of the table uses, which settle an ambiguous column. */
export interface TableConventions extends Variants {
  /** The fallback if `decimals` is unknown. */
  likelyDecimals: Variant;
}

/** A column once every row has been seen. */
export interface TypedColumn {
  column: Column;
  /** Whether SQL casts every cell, as it stands, to its value. */
  isStandard: boolean;
  /** Set if it can be read two ways, to what would settle it. */
  ambiguous?: keyof Variants;
  valueOf: (batch: RowBatch, at: number) => Value;
}

/** The part of a `Column` that depends on its type, and how to get a cell's value. */
type Typing = TypeFields<Column> & {
  notes: (string | false | undefined)[];
  isStandard: boolean;
  ambiguous?: keyof Variants;
  convert: (cell: Cell) => Value;
  convertShaped?: (shape: Shape) => Value;
};
type TypeFields<Each> = Each extends Column ? Omit<Each, 'name' | 'empty' | 'notes'> : never;

const AS_TYPED: Typing = { type: 'text', notes: [], isStandard: true, convert: ({ text }) => text };

/** Settles a scanned column's type, figures and notes, and how its cells convert to values. `isText` forces text. */
export function typeColumn(
  scanner: ColumnScanner,
  name: string,
  rows: number,
  conventions: TableConventions,
  isText: boolean,
): TypedColumn {
  const { stats } = scanner;
  const { notes, convert, convertShaped, isStandard, ambiguous, ...typed } = isText
    ? AS_TYPED
    : typingOf(scanner, name, conventions);
  const empty = rows - stats.values - (typed.type === 'text' ? stats.placeholders : 0);
  const column = {
    name,
    empty,
    ...typed,
    ...tallyOf(scanner, convert),
    notes: notes.filter((note) => typeof note === 'string'),
  };
  if (convert === AS_TYPED.convert) return { column, isStandard, valueOf: textAt };
  const valueOf = (batch: RowBatch, at: number): Value => {
    const shape = convertShaped && scanner.shapeOf(batch, at);
    if (shape) return convertShaped(shape);
    const cell = scanner.read(batch, at);
    return (cell.value ??= convert(cell));
  };
  return { column, isStandard, ambiguous, valueOf };
}

function typingOf(scanner: ColumnScanner, name: string, conventions: TableConventions): Typing {
  const { stats } = scanner;
  const { type } = stats;
  if (type === 'date') return asDates(stats, name, conventions);
  if (stats.hasMixedUnits || (type === 'number' && hasPartialMark(stats)))
    return asMarkedNumbers(stats, name, conventions);
  if (type !== 'number') return asText(stats, type, conventions);
  const { variant } = decimalMark(stats, conventions);
  const mayBeNumbering = variant === 0 && stats.units.size === 0 && stats.numbers[0].sum.total.scale > 1;
  const cells = (mayBeNumbering && scanner.distinctCells) || [];
  const spellings = cells.filter((cell) => cell.count > 0).map(({ text }) => text);
  if (isDottedNumbering(spellings, name)) return asNumbering(stats, name);
  const numbers = asNumbers(scanner, name, conventions);
  const doubtful = possibleNumbering(spellings, name);
  if (doubtful) {
    const note = `${doubtful} is read as the number ${Number(doubtful)}. If these are versions or clause numbers, ${textAdvice(name)}`;
    numbers.notes.push(note);
  }
  return numbers;
}

/** Whether only some numbers have a word such as `CR` or `k`. Accountants write a currency or `%` on some rows only. */
function hasPartialMark({ units: [unit], unitless }: ColumnStats): boolean {
  return unit !== undefined && unitless > 0 && unit !== '%' && (unit === '¢' || !isCurrency(unit));
}

/** Counts by value, so that `5` and `5.00` are one. */
function tallyOf(
  { distinctCells, distinctOver }: ColumnScanner,
  convert: Typing['convert'],
): Pick<Column, 'tally' | 'distinctOver'> {
  if (!distinctCells) return { distinctOver };
  const counts = new Map<string, number>();
  for (const cell of distinctCells) {
    const value = cell.count > 0 ? convert(cell) : null;
    if (value !== null) counts.set(value, (counts.get(value) ?? 0) + cell.count);
  }
  return {
    tally: { distinct: counts.size, commonest: [...counts].sort((a, b) => b[1] - a[1]).slice(0, COMMONEST_VALUES) },
  };
}

/** Which decimal mark the column uses, with a note if that is a guess. */
function decimalMark(
  stats: ColumnStats,
  { decimals, likelyDecimals }: TableConventions,
): { variant: Variant; doubt: string | false } {
  const [point, comma] = stats.numbers;
  const known = point.count === comma.count ? decimals : point.count > comma.count ? 0 : 1;
  const variant = known ?? likelyDecimals;
  if (known !== undefined || !stats.numbersDiffer) return { variant, doubt: false };
  const [used, unused] = variant ? ['comma', 'point'] : ['point', 'comma'];
  const { min, max, mean, sum } = (variant ? point : comma).figures;
  const doubt = `Can be read two ways. These figures take a decimal ${used}; with a decimal ${unused}, min is ${min}, max ${max} and mean ${mean}, and the sum is ${sum}.`;
  return { variant, doubt };
}

function asNumbers({ stats, hasDateName }: ColumnScanner, name: string, conventions: TableConventions): Typing {
  const { variant, doubt } = decimalMark(stats, conventions);
  const range = stats.numbers[variant];
  const { min, max } = range;
  const [unit] = stats.units;
  const notes = [
    doubt,
    misfitNote(stats, range, 'numbers', name),
    unit !== undefined && stats.unitless > 0 && unitlessNote(unit, stats.unitless, name),
    hasDateName &&
      min > LIKELY_DAY_NUMBERS.min &&
      max < LIKELY_DAY_NUMBERS.max &&
      `Can be read two ways: as a spreadsheet's day numbers, these are the dates ${fromDayNumber(min)} to ${fromDayNumber(max)}.`,
  ];
  return {
    type: 'number',
    ...range.figures,
    decimal: decimalTypeOf(stats, variant),
    misfits: stats.values - range.count,
    ...(unit && { unit }),
    notes,
    isStandard: isAllStandard(stats, range) && (variant === 0 || !stats.numbersDiffer),
    ambiguous: doubt ? 'decimals' : undefined,
    convert: (cell) => numberIn(cell, variant),
    convertShaped: ({ example, digits }) => {
      const reading = readingOf(example, variant);
      return reading ? formatDecimal(withDigits(reading, digits)) : null;
    },
  };
}

/** The digits that hold every number exactly, unless they are more than SQL has. */
function decimalTypeOf(stats: ColumnStats, variant: Variant): { precision: number; scale: number } | undefined {
  const { min, max, sum } = stats.numbers[variant];
  const { scale } = sum.total;
  const precision = BigInt(Math.trunc(Math.max(-min, max))).toString().length + scale;
  return precision <= MAX_PRECISION ? { precision, scale } : undefined;
}

function unitlessNote(unit: string, unitless: number, name: string): string {
  const reading = unit === '%' ? 'a percentage too: 0.5 means 0.5%, not 50%' : `an amount in ${unit} too`;
  return `A number with no ${unit} (${count(unitless, 'value')}) is taken as ${reading}. ${textAdvice(name)}`;
}

/** Numbers that cannot be added up as they stand. Each gets a standard spelling, so that one cast reads them all. */
function asMarkedNumbers(stats: ColumnStats, name: string, conventions: TableConventions): Typing {
  const { variant, doubt } = decimalMark(stats, conventions);
  const units = [...stats.units].map(quote).join(' and ');
  const cause = stats.hasMixedUnits
    ? `Numbers in different units, such as ${units}`
    : `Only some numbers are marked ${units}, which may change their meaning`;
  const column = sqlName(name);
  const cast = castOf(`split_part(${column}, ' ', 1)`, stats, variant);
  const notes = [
    `${cause}, so it is text and has no figures. Each value is rewritten as a plain number, a space and any mark: in SQL, ${cast} is the number. ${textAdvice(name)}`,
    doubt && `Can be read two ways. Its values take a decimal ${variant ? 'comma' : 'point'}.`,
  ];
  const convert = (cell: Cell): Value => {
    const reading = readingOf(cell, variant);
    // The zero of 4.10 stays, as it may be a version.
    return reading ? `${formatDecimal(reading, true)} ${cell.number!.unit}`.trim() : cell.text;
  };
  return { type: 'text', notes, isStandard: false, convert };
}

function asNumbering(stats: ColumnStats, name: string): Typing {
  const column = sqlName(name);
  const note = `Text as typed, with no figures, as it looks like versions or clause numbers, where .10 is not .1. In SQL, try_cast(string_split(${column}, '.') as int[]) sorts them. If they are amounts, use ${castOf(column, stats, 0)}.`;
  return { ...AS_TYPED, isNumbering: true, notes: [note] };
}

function asDates(stats: ColumnStats, name: string, { dates }: TableConventions): Typing {
  const known = stats.bestVariant('date') ?? (stats.datesDiffer ? dates : 0);
  const variant = known ?? 0;
  const [hasTime, zoned] = [stats.hasTime, stats.zoned];
  const spanOf = ({ min, max }: Range): string[] => [formatDate(min, zoned), formatDate(max, zoned)];
  const range = stats.dates[variant];
  const [earliest, latest] = spanOf(range);
  const doubt = (): string => {
    const [dayFirst, monthFirst] = stats.dates.map((each) => spanOf(each).join(' to '));
    return `Can be read two ways: ${dayFirst} with the day first, ${monthFirst} with the month first. Its values take the day first.`;
  };
  return {
    type: 'date',
    hasTime,
    zoned,
    ...(known !== undefined && { earliest, latest }),
    misfits: stats.values - range.count,
    notes: [
      known === undefined && doubt(),
      stats.hasShortYear && 'Two-digit years are taken as 1930 to 2029, so 30 is 1930.',
      misfitNote(stats, range, 'dates', name),
    ],
    isStandard: isAllStandard(stats, range),
    ambiguous: known === undefined ? 'dates' : undefined,
    convert: ({ date, text }) => {
      const time = date?.readings[variant] ?? NaN;
      return Number.isNaN(time) ? null : formatExactDate(text, time, zoned);
    },
  };
}

function asText(stats: ColumnStats, type: 'boolean' | 'text' | 'empty', conventions: TableConventions): Typing {
  if (type === 'boolean') {
    const convert = ({ kind, text }: Cell): Value => (kind === 'boolean' ? String(/^[ty]/i.test(text)) : null);
    return { type, notes: [], isStandard: stats.isStandard && stats.placeholders === 0, convert };
  }
  const { variant } = decimalMark(stats, conventions);
  const { count: numbers, misfit } = stats.numbers[variant];
  const whyText =
    !stats.hasCode &&
    misfit &&
    numbers * 10 >= stats.values &&
    `Text with no figures, as it has only ${count(numbers, 'number')} among ${count(stats.values, 'value')}. The first that is none is ${quote(misfit.text)} in row ${misfit.row}.`;
  return { ...AS_TYPED, type, notes: [whyText] };
}

function isAllStandard(stats: ColumnStats, { misfit }: Range): boolean {
  return stats.isStandard && !misfit && stats.placeholders === 0;
}

function misfitNote(
  stats: ColumnStats,
  { count: read, misfit }: Range,
  kind: string,
  name: string,
): string | undefined {
  if (!misfit) return undefined;
  return `The figures leave out ${count(stats.values - read, 'value')} that cannot be read like the other ${kind}, first ${quote(misfit.text)} in row ${misfit.row}. Such values are NULL in SQL. ${textAdvice(name)}`;
}

function textAdvice(name: string): string {
  return `"text": [${JSON.stringify(name)}] reads the column as typed.`;
}

function sqlName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** SQL that makes a number of `text`, with every digit that the column's numbers have. */
function castOf(text: string, stats: ColumnStats, variant: Variant): string {
  const decimal = decimalTypeOf(stats, variant);
  return `try_cast(${text} as ${decimal ? `decimal(${MAX_PRECISION}, ${decimal.scale})` : 'double'})`;
}

function readingOf({ number }: Cell, variant: Variant): Decimal | undefined {
  return variant ? number?.comma : number?.point;
}

function numberIn(cell: Cell, variant: Variant): Value {
  const reading = readingOf(cell, variant);
  return reading ? formatDecimal(reading) : null;
}
