import { parse } from 'uri-template';
import type { Expression, Literal, Variable } from 'uri-template/dist/ast.js';
import { ToolError } from '../../core/errors.js';
import type { JsonObject } from '../../core/json.js';
import { count, quote } from '../../core/text.js';
import { matchSimpleTemplate, percentDecode } from '../../core/uri-template.js';

/** Each optional part of a path doubles the forms that are tried. */
const MAX_FORMS = 64;
/** The limit on the fields of a query, and on the items of a list. */
const MAX_ITEMS = 1000;

type Part = Literal | Expression;

/**
 * An RFC 6570 template, for matching. The RFC defines only expansion, and not every expansion can be reversed, so the
 * constructor throws a `ToolError` for a template whose values a URI does not determine.
 */
export class UriTemplate {
  readonly variables: { name: string; isList: boolean }[];
  readonly #expand: (values: JsonObject) => string;
  /** The path as simple templates, one for each choice of its optional parts, the fullest first. */
  readonly #forms: string[];
  readonly #query: string[];
  /** The number of literal query fields before `{&name}`. */
  readonly #fixedFields: number;
  readonly #fragment: string | undefined;

  constructor(template: string) {
    const { ast, expand } = parseTemplate(template);
    const expressions = ast.parts.filter((part) => part.type === 'expression');
    expressions.forEach(refuseIrreversible);
    this.variables = expressions.flatMap(({ variables }) =>
      variables.map((variable) => ({ name: variable.name, isList: isList(variable) })),
    );
    this.#expand = expand;

    const path = [...ast.parts];
    const last = path.at(-1);
    if (last?.type === 'expression' && last.operator === '#') {
      this.#fragment = last.variables[0]!.name;
      path.pop();
    }
    const query = path.splice(path.findLastIndex((part) => !isQuery(part)) + 1).filter(isQuery);
    this.#query = query.flatMap(({ variables }) => variables.map(({ name }) => name));
    const fixedQuery = /\?.*/s.exec(path.map((part) => (part.type === 'literal' ? part.value : '')).join(''))?.[0];
    this.#fixedFields = fixedQuery?.split('&').length ?? 0;
    if (query.some(({ operator }, index) => (operator === '?') !== (index === 0 && fixedQuery === undefined))) {
      throw unmatchable('A query has one "?", at its start.', 'Write {?a,b}, or ?fixed=1{&a,b}.');
    }
    this.#forms = formsOf(path);
  }

  /** The percent-decoded values, if `uri` fits. The fields of a query may come in any order. */
  match(uri: string): JsonObject | undefined {
    const [rest, fragment] = this.#fragment === undefined ? [uri] : cut(uri, '#');
    const [path, fields] = this.#splitQuery(rest);
    const inPath = this.#pathValues(path);
    const inQuery = inPath && this.#queryValues(fields);
    return inQuery && { ...inPath, ...inQuery, ...(fragment && { [this.#fragment!]: percentDecode(fragment) }) };
  }

  /** Sample URIs that match: one with plain values, and one with slashes in its values. */
  samples(): string[] {
    return [['1'], ['a/b', 'c']].map((items) =>
      this.#expand(Object.fromEntries(this.variables.map(({ name, isList }) => [name, isList ? items : items[0]]))),
    );
  }

  /** Query fields that are literal in the template are matched as part of the path. */
  #splitQuery(uri: string): [path: string, fields: string[]] {
    const [path, query] = this.#query.length > 0 ? cut(uri, '?') : [uri];
    if (query === undefined) return [uri, []];
    const fields = query.split('&', this.#fixedFields + MAX_ITEMS + 1);
    const fixed = fields.splice(0, this.#fixedFields);
    return [fixed.length > 0 ? `${path}?${fixed.join('&')}` : path, fields];
  }

  #pathValues(path: string): JsonObject | undefined {
    const read = (value: string, name: string): unknown =>
      this.#isList(name) ? withinLimit(value.split('/', MAX_ITEMS + 1)).map(percentDecode) : percentDecode(value);
    for (const form of this.#forms) {
      const values = matchSimpleTemplate(form, path, read);
      if (values) return values;
    }
    return undefined;
  }

  /** Undefined if a field is not the template's, as another resource may have it. */
  #queryValues(fields: string[]): JsonObject | undefined {
    const values = new Map<string, string | string[]>();
    for (const field of withinLimit(fields).filter(Boolean)) {
      const [name, value = ''] = cut(field, '=');
      if (!this.#query.includes(name)) return undefined;
      if (this.#isList(name)) values.set(name, [values.get(name) ?? [], percentDecode(value)].flat());
      else if (values.has(name)) throw new ToolError('invalid_arguments', `The URI gives ${quote(name)} twice.`);
      else values.set(name, percentDecode(value));
    }
    return Object.fromEntries(values);
  }

  #isList(name: string): boolean {
    return this.variables.some((variable) => variable.name === name && variable.isList);
  }
}

function parseTemplate(template: string): ReturnType<typeof parse> {
  try {
    return parse(template);
  } catch {
    throw unmatchable(
      `${quote(template)} is not a URI template (RFC 6570).`,
      'Write an argument as {name}, with only letters, digits and _, and a plain { as %7B.',
    );
  }
}

function refuseIrreversible(expression: Expression): void {
  const { operator, variables } = expression;
  for (const variable of variables) {
    const { name, modifier, extension } = variable;
    const refusal = (reason: string, fix: string): ToolError =>
      unmatchable(`${quote(name)} cannot be read from a URI: ${reason}.`, fix);
    if (extension) throw refusal('brackets are no part of RFC 6570', 'Remove them.');
    if (modifier?.type === 'substr') throw refusal('only its start would be there', `Remove :${modifier.length}.`);
    if (operator === ';') throw refusal('";" expressions are not supported', `Write ;${name}={${name}} or {?${name}}.`);
    if (operator === '#' && variables.length > 1) throw refusal('a fragment holds one value', 'Move it to the query.');
    const mayBeList = isQuery(expression) || (operator === '/' && variable === variables.at(-1));
    if (isList(variable) && !mayBeList) throw refusal('no list can stand there', `Write {/${name}*} or {?${name}*}.`);
  }
}

function isQuery(part: Part): part is Expression & { operator: '?' | '&' } {
  return part.type === 'expression' && (part.operator === '?' || part.operator === '&');
}

function formsOf(path: Part[]): string[] {
  return path.reduce(
    (forms, part, index) => {
      const choices = choicesFor(part, path[index - 1]);
      if (forms.length * choices.length > MAX_FORMS) {
        throw unmatchable(`The path can take over ${MAX_FORMS} forms.`, 'Move some optional parts to the query.');
      }
      return forms.flatMap((form) => choices.map((choice) => form + choice));
    },
    [''],
  );
}

/** `{/a,b}` is `/{a}/{b}`, `/{a}` or nothing. */
function choicesFor(part: Part, previous: Part | undefined): string[] {
  if (part.type === 'literal') return [part.value];
  const { operator, variables } = part;
  if (operator === '' || operator === '+') return [variables.map(({ name }) => `{${operator}${name}}`).join(',')];
  if (operator !== '/' && operator !== '.') {
    throw unmatchable('Something follows the query or the fragment.', 'End the URI with {?a,b}, and then {#c}.');
  }
  if (previous?.type === 'expression' && (previous.operator === '+' || previous.variables.some(isList))) {
    const message = `${quote(variables[0]!.name)} cannot be told from the end of the value before it.`;
    throw unmatchable(message, 'Move it to the query.');
  }
  const pieces = variables.map((variable) => `${operator}{${isList(variable) ? '+' : ''}${variable.name}}`);
  return [...pieces.map((_, dropped) => pieces.slice(0, pieces.length - dropped).join('')), ''];
}

function isList({ modifier }: Variable): boolean {
  return modifier?.type === 'explode';
}

/** The text before the first `separator`, and the text after it if there is one. */
function cut(text: string, separator: string): [before: string, after?: string] {
  const index = text.indexOf(separator);
  return index < 0 ? [text] : [text.slice(0, index), text.slice(index + 1)];
}

function withinLimit(items: string[]): string[] {
  if (items.length <= MAX_ITEMS) return items;
  throw new ToolError('invalid_arguments', `The URI holds over ${count(MAX_ITEMS, 'value')}.`);
}

function unmatchable(message: string, fix: string): ToolError {
  return new ToolError('unsupported', message, fix);
}
