import { tokensOf, type NamedSql, type SqlDialect } from './statement.js';

// A level of parentheses is outlined in a character for each token: "x" for a name or a value, "g" for a group in
// parentheses, and "@" for the argument or the group that holds it.
const OPERAND = '[xg](?:[.:]+x|g)*';
/** The `xg` after a group is `FILTER (…)` or `OVER (…)`. */
const IN_DIVISION = new RegExp(`/-?(?:${OPERAND}[*%/])*x?@|@(?:xg)*(?:[*%/]${OPERAND})*/`);
const STARTS_VALUE = /^(,|select|then|else)$/i;
const ENDS_VALUE = /^(,|from|when|else)$/i;
/** An argument in a condition, a cast or a concatenation is not what a division around it divides. */
const IS_NO_FIGURE = /^([=<>|]|from|where|when|in|is|i?like|glob|between|as)$/i;
/** Their second argument is a count, which PostgreSQL takes only as an integer. */
const TAKES_COUNT = /^(round|trunc|lag|lead|nth_value|substr|substring|left|right)$/i;

/**
 * Casts those of the arguments in `names` that take part in a division to a type with fractions. SQLite and PostgreSQL
 * would take a whole value for an integer, and drop the remainder. Elsewhere a cast harms: as text, 5 would become "5.0".
 */
export function withFractions(sql: NamedSql, names: string[], dialect: SqlDialect): NamedSql {
  if (dialect === 'mysql') return sql;
  const byPiece = sql.pieces.map((piece) => [...Array.from(tokensOf(piece, dialect), ({ text }) => text), 'argument']);
  const tokens = withCaseAsGroup(byPiece.flat().slice(0, -1));
  const pieces = [...sql.pieces];
  for (const [at, name] of sql.names.entries()) {
    const position = byPiece.slice(0, at + 1).flat().length - 1;
    if (!names.includes(name) || !usesOf(tokens, position).some(isDivided)) continue;
    pieces[at] += 'cast(';
    pieces[at + 1] = ` as ${dialect === 'sqlite' ? 'real' : 'numeric'})${pieces[at + 1]}`;
  }
  return { ...sql, pieces };
}

/** A CASE expression is one operand, as a group is. A column may be named `end` too. */
function withCaseAsGroup(tokens: string[]): string[] {
  let open = 0;
  return tokens.map((token, at) => {
    const isOperand = /^([-+*/%.,(=<>]|when|then|else|and|or)$/i.test(tokens[at - 1] ?? '');
    const step = /^case$/i.test(token) ? 1 : /^end$/i.test(token) && open > 0 && !isOperand ? -1 : 0;
    open += step;
    return step === 0 ? token : step > 0 ? '(' : ')';
  });
}

/** The tokens on each side of a value, nearest first. */
type Surroundings = [before: string[], after: string[]];

/** Where the value at `position` stands, and where the alias that it is selected under does: `:rate as rate`. */
function usesOf(tokens: string[], position: number): Surroundings[] {
  const around = (first: number, last: number): Surroundings => [
    tokens.slice(0, first).reverse(),
    tokens.slice(last + 1),
  ];
  const isAliased = /^(select|,)$/i.test(tokens[position - 1] ?? '') && /^as$/i.test(tokens[position + 1] ?? '');
  const alias = isAliased ? tokens[position + 2]?.toLowerCase() : undefined;
  const aliased = [...tokens.keys()].filter((at) => at !== position + 2 && tokens[at]!.toLowerCase() === alias);
  return [around(position, position), ...aliased.map((at) => around(tokens[at - 1] === '.' ? at - 2 : at, at))];
}

/** Looks outwards from level to level. */
function isDivided([before, after]: Surroundings): boolean {
  while (before.length > 0) {
    const [left, right] = [takeLevel(before, ')', '(').reverse(), takeLevel(after, '(', ')')];
    if (IN_DIVISION.test(`${outline(left)}@${outline(right)}`)) return true;
    const start = left.findLastIndex((token) => STARTS_VALUE.test(token)) + 1;
    const end = [...right, ','].findIndex((token) => ENDS_VALUE.test(token));
    if ([...left.slice(start), ...right.slice(0, end)].some((token) => IS_NO_FIGURE.test(token))) break;
    const isDefault = /^(lag|lead)$/i.test(before[0] ?? '') && left.indexOf(',') < left.lastIndexOf(',');
    if (left.includes(',') && TAKES_COUNT.test(before[0] ?? '') && !isDefault) break;
  }
  return false;
}

/** Removes the tokens up to the parenthesis that ends this level, and returns them with each group as `()`. */
function takeLevel(tokens: string[], opening: string, closing: string): string[] {
  const level: string[] = [];
  for (let token; (token = tokens.shift()) !== undefined && token !== closing;) {
    if (token === opening) takeLevel(tokens, opening, closing);
    level.push(token === opening ? '()' : token);
  }
  return level;
}

function outline(tokens: string[]): string {
  return tokens.map((token) => (token === '()' ? 'g' : /^[-+*/%.:,=<>|]$/.test(token) ? token : 'x')).join('');
}
