import {
  applyEdits,
  findNodeAtLocation,
  getNodeValue,
  modify,
  parse,
  parseTree,
  printParseErrorCode,
  visit,
  type Edit,
  type JSONPath,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { isObject, type JsonObject } from '../../core/json.js';
import { lineAt } from '../../own-tools/diagnostics.js';

export const SERVER_NAME = 'pegboard';
export const BOM = '\ufeff';

/**
 * A settings file's syntax. `key` is the setting that holds the servers. Edits leave the rest of the text unchanged.
 */
export interface SettingsFormat {
  /** Throws `SettingsSyntaxError`. */
  parse(text: string): unknown;
  /** Keeps every comment, those in the entry that it replaces too. */
  add(text: string, key: string, entry: JsonObject): string;
  remove(text: string, key: string): string;
}

export class SettingsSyntaxError extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

export function lineEndOf(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

export type JsonExtension = 'a comment' | 'a trailing comma' | 'a byte order mark';

/** The line at which text that `jsonFormat` parses first uses an extension of JSON. */
export function lineWith(extension: JsonExtension, text: string): number | undefined {
  if (extension === 'a byte order mark') return text.startsWith(BOM) ? 1 : undefined;
  const errors: ParseError[] = [];
  const strict = extension === 'a comment' ? { disallowComments: true } : { allowTrailingComma: false };
  const json = text.replace(BOM, ' ');
  parse(json, errors, { ...LENIENT, ...strict });
  if (!errors[0]) return undefined;
  // A trailing comma is reported at the bracket after it.
  return lineAt(json, extension === 'a comment' ? errors[0].offset : json.lastIndexOf(',', errors[0].offset));
}

export const jsonFormat: SettingsFormat = {
  parse(text) {
    const errors: ParseError[] = [];
    const settings: unknown = parse(text, errors, LENIENT);
    if (!errors[0]) return settings;
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
    throw new SettingsSyntaxError(lineAt(text, errors[0].offset), cause.toLowerCase());
  },

  add(text, key, entry) {
    const eol = lineEndOf(text);
    const start = parseTree(text, [], LENIENT) ? text : `${text}${text.trim() ? eol : ''}{}${eol}`;
    return withValue(start, [key, SERVER_NAME], entry);
  },

  remove: (text, key) => withoutProperty(text, [key, SERVER_NAME]),
};

function nodeAt(text: string, at: JSONPath): Node | undefined {
  return findNodeAtLocation(parseTree(text, [], LENIENT)!, at);
}

/** Rewrites only the properties that differ, so that the others keep their comments and layout. */
function withValue(text: string, at: JSONPath, value: unknown): string {
  const node = nodeAt(text, at);
  const old: unknown = node && getNodeValue(node);
  if (JSON.stringify(old) === JSON.stringify(value)) return text;
  if (isObject(old) && isObject(value)) {
    const names = Object.keys({ ...old, ...value });
    return names.reduceRight((edited, name) => withValue(edited, [...at, name], value[name]), text);
  }
  const start = node ? withCommentsAbove(text, node.parent!) : text;
  if (value === undefined) return withoutProperty(start, at);
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { eol: lineEndOf(text), insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  // Insert first, so that a new property cannot separate another from its trailing comment.
  return applyEdits(start, modify(start, at, value, { formattingOptions, getInsertionIndex: () => 0 }));
}

/** Moves the comments inside a property to the lines before it, where they outlive its value. */
function withCommentsAbove(text: string, property: Node): string {
  const inside: Edit[] = [];
  const onComment = (offset: number, length: number): void => {
    if (offset > property.offset && offset < property.offset + property.length)
      inside.push({ offset, length, content: '' });
  };
  visit(text, { onComment }, LENIENT);
  const newLine = lineEndOf(text) + /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', property.offset) + 1))![0];
  const content = inside.map(({ offset, length }) => text.slice(offset, offset + length) + newLine).join('');
  return applyEdits(text, [{ offset: property.offset, length: 0, content }, ...inside]);
}

/** Not jsonc-parser's `modify`, which also deletes the comments of neighbouring properties. */
function withoutProperty(text: string, at: JSONPath): string {
  const property = nodeAt(text, at)!.parent!;
  const object = property.parent!;
  const end = property.offset + property.length;
  const commas: number[] = [];
  visit(text, { onSeparator: (mark, offset) => void (mark === ',' && commas.push(offset)) }, LENIENT);
  const comma =
    commas.find((offset) => offset >= end && offset < object.offset + object.length) ??
    commas.findLast((offset) => offset < property.offset && offset > object.offset);
  const before = text.slice(0, property.offset);
  // Remove the preceding line break only if nothing follows on this line: a `//` comment above would swallow it.
  const start = /^,?[ \t]*\r?\n/.test(text.slice(end)) ? before.replace(/\r?\n[ \t]*$/, '').length : before.length;
  return applyEdits(text, [
    { offset: start, length: end - start, content: '' },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: '' }]),
  ]);
}
