import { ToolError } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import { count } from '../core/text.js';

export type SqlDialect = 'sqlite' | 'postgres' | 'mysql';

/** SQL taken apart at its parameters. Between each two pieces goes `values[slot]`, always as a bound value. */
export interface Statement {
  pieces: string[];
  slots: number[];
  values: unknown[];
  /** Whether more follows a semicolon. It serves to word errors: safety never rests on this file's reading of SQL. */
  stacked: boolean;
}

export interface NamedSql {
  pieces: string[];
  names: string[];
  stacked: boolean;
}

const plain = (mark: string): string => `${mark}[^${mark}]*${mark}?`;
const escaped = (mark: string): string => String.raw`${mark}[^${mark}\\]*(?:(?:\\.|${mark}{2})[^${mark}\\]*)*${mark}?`;
const NAME = String.raw`[\p{L}_][\p{L}\p{N}_]*`;

function tokens(lineComment: string, quoted: string[], named = ':'): RegExp {
  const parameter = String.raw`\?\d*|\$\d+|(?<![\w:])${named}${NAME}`;
  const word = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_$]*`;
  return new RegExp(
    String.raw`(?<comment>/\*|${lineComment})|${quoted.join('|')}|(?<parameter>${parameter})|${word}|\S`,
    'gsu',
  );
}

const TOKENS: Record<SqlDialect, RegExp> = {
  sqlite: tokens('--[^\n]*', [plain("'"), plain('"'), plain('`'), String.raw`\[[^\]]*\]?`], '[:@$]'),
  mysql: tokens(String.raw`(?:#|--(?!\S))[^\n]*`, [escaped("'"), escaped('"'), plain('`')]),
  postgres: tokens('--[^\n\r]*', [
    `[eE]${escaped("'")}`,
    plain("'"),
    plain('"'),
    String.raw`(?<tag>\$(?:${NAME})?\$).*?(?:\k<tag>|$)`,
  ]),
};

/** Finds each `:name` outside quotes and comments. A `?` or `$1` is given as it is, for the caller to refuse. */
export function parseNamed(sql: string, dialect: SqlDialect): NamedSql {
  const { pieces, marks, stacked } = split(sql, dialect, (mark) => dialect !== 'postgres' || !mark.startsWith('?'));
  return { pieces, names: marks.map((mark) => (isPositional(mark) ? mark : mark.slice(1))), stacked };
}

/** An absent argument is NULL. */
export function bindNamed({ pieces, names, stacked }: NamedSql, args: JsonObject): Statement {
  const distinct = [...new Set(names)];
  const values = distinct.map((name) => (Object.hasOwn(args, name) ? (args[name] ?? null) : null));
  return { pieces, slots: names.map((name) => distinct.indexOf(name)), values, stacked };
}

/** Takes `?` and `$1` in every dialect. */
export function bindPositional(sql: string, dialect: SqlDialect, values: unknown[]): Statement {
  // In PostgreSQL `?` is also an operator and `:n` the end of a slice, so they are parameters only as a last resort.
  let found = split(sql, dialect, (mark) => dialect !== 'postgres' || mark.startsWith('$'));
  if (found.marks.length === 0 && values.length > 0) found = split(sql, dialect, isPositional);
  const { pieces, marks, stacked } = found;
  let wanted = 0;
  const slots = marks.map((mark) => {
    const number = mark === '?' ? wanted + 1 : Number(mark.slice(1));
    if (!(number >= 1)) throw badParameters(`${mark} is not a parameter that this tool can fill.`);
    wanted = Math.max(wanted, number);
    return number - 1;
  });
  if (wanted !== values.length) {
    throw badParameters(`The statement has ${count(wanted, 'parameter')}, but "params" has ${values.length}.`);
  }
  return { pieces, slots, values, stacked };
}

/** The statement's text, with the engine's own mark for each parameter. */
export function renderSql({ pieces, slots }: Statement, mark: (slot: number) => string): string {
  return pieces.map((piece, index) => (index === 0 ? piece : mark(slots[index - 1]!) + piece)).join('');
}

/** A lone statement without the semicolon and comments that follow it. */
export function withoutEnding(sql: string, dialect: SqlDialect): string {
  return sql.slice(0, split(sql, dialect, () => false).end);
}

export function isPositional(mark: string): boolean {
  return /^(\?|\$\d)/.test(mark);
}

function badParameters(message: string): ToolError {
  return new ToolError('invalid_arguments', message, 'Write $1, $2… or ? for each value of "params".');
}

interface Parts {
  pieces: string[];
  marks: string[];
  stacked: boolean;
  /** Where the last token ends that is neither a comment nor a semicolon. */
  end: number;
}

function split(sql: string, dialect: SqlDialect, accepts: (mark: string) => boolean): Parts {
  if (sql.includes('\0')) throw new ToolError('invalid_arguments', 'A statement cannot hold a NUL character.');
  const pattern = new RegExp(TOKENS[dialect]);
  const found: Parts = { pieces: [], marks: [], stacked: false, end: 0 };
  let start = 0;
  let ended = false;
  for (let match; (match = pattern.exec(sql));) {
    const { 0: token, index, groups: { comment, parameter } = {} } = match;
    if (comment === '/*') pattern.lastIndex = commentEnd(sql, pattern.lastIndex, dialect === 'postgres');
    if (token === ';') ended = true;
    else if (!comment) {
      found.stacked ||= ended;
      found.end = pattern.lastIndex;
    }
    if (parameter && accepts(parameter)) {
      found.pieces.push(sql.slice(start, index));
      found.marks.push(parameter);
      start = pattern.lastIndex;
    }
  }
  found.pieces.push(sql.slice(start));
  return found;
}

function commentEnd(sql: string, from: number, nests: boolean): number {
  const edges = nests ? /\/\*|\*\//g : /\*\//g;
  edges.lastIndex = from;
  for (let depth = 1, edge; (edge = edges.exec(sql));) {
    depth += edge[0] === '/*' ? 1 : -1;
    if (depth === 0) return edges.lastIndex;
  }
  return sql.length;
}
