import { ToolError } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import { count } from '../core/text.js';

export type SqlDialect = 'sqlite' | 'postgres' | 'mysql';

/**
 * SQL split at its placeholders. `values[slots[i]]` is bound between `pieces[i]` and `pieces[i + 1]`, never inlined.
 */
export interface Statement {
  pieces: string[];
  slots: number[];
  values: unknown[];
  /** Whether another statement follows a semicolon. Only for error messages: safety never depends on this tokenizer. */
  stacked: boolean;
}

export interface NamedSql {
  pieces: string[];
  names: string[];
  stacked: boolean;
}

const plain = (quote: string): string => `${quote}[^${quote}]*${quote}?`;
const escaped = (quote: string): string =>
  String.raw`${quote}[^${quote}\\]*(?:(?:\\.|${quote}{2})[^${quote}\\]*)*${quote}?`;
const NAME = String.raw`[\p{L}_][\p{L}\p{N}_]*`;

function tokenPattern(lineComment: string, quoted: string[], named = ':'): RegExp {
  const parameter = String.raw`\?\d*|\$\d+|(?<![\w:])${named}${NAME}`;
  const word = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_$]*`;
  return new RegExp(
    String.raw`(?<comment>/\*|${lineComment})|${quoted.join('|')}|(?<parameter>${parameter})|${word}|\S`,
    'gsu',
  );
}

const TOKENS: Record<SqlDialect, RegExp> = {
  sqlite: tokenPattern('--[^\n]*', [plain("'"), plain('"'), plain('`'), String.raw`\[[^\]]*\]?`], '[:@$]'),
  mysql: tokenPattern(String.raw`(?:#|--(?!\S))[^\n]*`, [escaped("'"), escaped('"'), plain('`')]),
  postgres: tokenPattern('--[^\n\r]*', [
    `[eE]${escaped("'")}`,
    plain("'"),
    plain('"'),
    String.raw`(?<tag>\$(?:${NAME})?\$).*?(?:\k<tag>|$)`,
  ]),
};

/** Finds each `:name` outside quotes and comments. A `?` or `$1` is returned unchanged, for the caller to refuse. */
export function parseNamed(sql: string, dialect: SqlDialect): NamedSql {
  const { pieces, placeholders, stacked } = split(
    sql,
    dialect,
    (placeholder) => dialect !== 'postgres' || !placeholder.startsWith('?'),
  );
  return {
    pieces,
    names: placeholders.map((placeholder) => (isPositional(placeholder) ? placeholder : placeholder.slice(1))),
    stacked,
  };
}

/** An absent argument is NULL. */
export function bindNamed({ pieces, names, stacked }: NamedSql, args: JsonObject): Statement {
  const distinct = [...new Set(names)];
  const values = distinct.map((name) => (Object.hasOwn(args, name) ? (args[name] ?? null) : null));
  return { pieces, slots: names.map((name) => distinct.indexOf(name)), values, stacked };
}

/** Accepts `?` and `$1` in every dialect. */
export function bindPositional(sql: string, dialect: SqlDialect, values: unknown[]): Statement {
  // In PostgreSQL `?` is also an operator and `:n` the end of a slice, so they are parameters only as a last resort.
  let found = split(sql, dialect, (placeholder) => dialect !== 'postgres' || placeholder.startsWith('$'));
  if (found.placeholders.length === 0 && values.length > 0) found = split(sql, dialect, isPositional);
  const { pieces, placeholders, stacked } = found;
  let wanted = 0;
  const slots = placeholders.map((placeholder) => {
    const number = placeholder === '?' ? wanted + 1 : Number(placeholder.slice(1));
    if (!(number >= 1)) throw badParameters(`${placeholder} is not a parameter that this tool can fill.`);
    wanted = Math.max(wanted, number);
    return number - 1;
  });
  if (wanted !== values.length) {
    throw badParameters(`The statement has ${count(wanted, 'parameter')}, but "params" has ${values.length}.`);
  }
  return { pieces, slots, values, stacked };
}

/** The statement's text, with the engine's own placeholder for each parameter. */
export function renderSql({ pieces, slots }: Statement, placeholder: (slot: number) => string): string {
  return pieces.map((piece, index) => (index === 0 ? piece : placeholder(slots[index - 1]!) + piece)).join('');
}

/** A single statement without its trailing semicolon and comments. */
export function withoutTerminator(sql: string, dialect: SqlDialect): string {
  return sql.slice(0, split(sql, dialect, () => false).end);
}

export function isPositional(placeholder: string): boolean {
  return /^(\?|\$\d)/.test(placeholder);
}

function badParameters(message: string): ToolError {
  return new ToolError('invalid_arguments', message, 'Write $1, $2… or ? for each value of "params".');
}

interface SplitSql {
  pieces: string[];
  placeholders: string[];
  stacked: boolean;
  /** The end of the last token that is neither a comment nor a semicolon. */
  end: number;
}

function split(sql: string, dialect: SqlDialect, accepts: (placeholder: string) => boolean): SplitSql {
  if (sql.includes('\0')) throw new ToolError('invalid_arguments', 'A statement cannot hold a NUL character.');
  const found: SplitSql = { pieces: [], placeholders: [], stacked: false, end: 0 };
  let pieceStart = 0;
  let ended = false;
  for (const { text, start, end, isParameter } of tokensOf(sql, dialect)) {
    if (text === ';') ended = true;
    else {
      found.stacked ||= ended;
      found.end = end;
    }
    if (isParameter && accepts(text)) {
      found.pieces.push(sql.slice(pieceStart, start));
      found.placeholders.push(text);
      pieceStart = end;
    }
  }
  found.pieces.push(sql.slice(pieceStart));
  return found;
}

interface Token {
  text: string;
  start: number;
  end: number;
  isParameter: boolean;
}

/** Words, quoted texts, parameters and single symbols. Comments are left out. */
export function* tokensOf(sql: string, dialect: SqlDialect): Generator<Token> {
  const pattern = new RegExp(TOKENS[dialect]);
  for (let match; (match = pattern.exec(sql));) {
    const { 0: text, index: start, groups: { comment, parameter } = {} } = match;
    if (comment === '/*') pattern.lastIndex = commentEnd(sql, pattern.lastIndex, dialect === 'postgres');
    if (!comment) yield { text, start, end: pattern.lastIndex, isParameter: parameter !== undefined };
  }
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
