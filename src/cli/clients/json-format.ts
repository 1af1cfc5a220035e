import {
  applyEdits,
  findNodeAtLocation,
  modify,
  parse,
  parseTree,
  printParseErrorCode,
  visit,
  type ParseError,
} from 'jsonc-parser';
import { lineAt } from '../../own-tools/loading/diagnostics.js';
import { ENTRY_NAME, lineEndOf, SyntaxFault, type Format } from './format.js';

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

export const jsonFormat: Format = {
  parse(text) {
    const errors: ParseError[] = [];
    const settings: unknown = parse(text, errors, LENIENT);
    if (!errors[0]) return settings;
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
    throw new SyntaxFault(lineAt(text, errors[0].offset), cause.toLowerCase());
  },

  add(text, key, entry) {
    const eol = lineEndOf(text);
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const formattingOptions = { eol, insertSpaces: !indent.includes('\t'), tabSize: indent.length };
    const start = parseTree(text, [], LENIENT) ? text : `${text}${text.trim() ? eol : ''}{}${eol}`;
    // At the front, where it cannot come between another entry and the comment that trails it.
    return applyEdits(
      start,
      modify(start, [key, ENTRY_NAME], entry, { formattingOptions, getInsertionIndex: () => 0 }),
    );
  },

  /** The library's own removal takes the neighbours' comments with it. */
  remove(text, key) {
    const property = findNodeAtLocation(parseTree(text, [], LENIENT)!, [key, ENTRY_NAME])!.parent!;
    const servers = property.parent!;
    const end = property.offset + property.length;
    const commas: number[] = [];
    visit(text, { onSeparator: (mark, offset) => void (mark === ',' && commas.push(offset)) }, LENIENT);
    const comma =
      commas.find((offset) => offset >= end && offset < servers.offset + servers.length) ??
      commas.findLast((offset) => offset < property.offset && offset > servers.offset);
    const before = text.slice(0, property.offset);
    // Its line goes with it only if nothing else stands there, which a comment above would swallow.
    const start = /^,?[ \t]*\r?\n/.test(text.slice(end)) ? before.replace(/\r?\n[ \t]*$/, '').length : before.length;
    return applyEdits(text, [
      { offset: start, length: end - start, content: '' },
      ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: '' }]),
    ]);
  },
};
