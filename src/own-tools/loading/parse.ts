import { parse, printParseErrorCode, visit, type ParseError } from 'jsonc-parser';
import { nestsDeeperThan } from '../../core/json.js';
import { limits } from '../../core/limits.js';
import { quote } from '../../core/text.js';
import { lineAt, type FileDiagnostic } from '../diagnostics.js';

const OPTIONS = { allowTrailingComma: true };

const FIXES: Record<string, string> = {
  InvalidSymbol: 'Put keys and text in straight double quotes.',
  InvalidEscapeCharacter: 'Write a backslash as \\\\.',
  InvalidCharacter: 'Write a tab as \\t.',
  UnexpectedEndOfString: 'Close the quotes, and write a line break as \\n.',
  CommaExpected: 'Add a comma before this.',
  CloseBraceExpected: 'Close the object with }.',
  CloseBracketExpected: 'Close the array with ].',
  EndOfFileExpected: 'Remove what follows the closing }, or the } that comes too early.',
};

/** Parses JSON with comments and trailing commas. After a syntax error, `value` holds what could be recovered. */
export function parseJsonc(file: string, text: string): { value: unknown; diagnostic?: FileDiagnostic } {
  const errors: ParseError[] = [];
  const value = parseQuickly(text, errors);
  if (nestsDeeperThan(limits.messageDepth, value)) {
    const message = `It is nested over ${limits.messageDepth} deep.`;
    return { value: undefined, diagnostic: { file, message, fix: 'Flatten it.' } };
  }
  const [first] = errors;
  if (!first) return { value };
  const code = printParseErrorCode(first.error);
  const found = text.slice(first.offset, first.offset + first.length);
  const message = `This is not JSON: ${code.replace(/\B[A-Z]/g, ' $&').toLowerCase()} at ${found ? found.slice(0, 40) : 'the end'}.`;
  return { value, diagnostic: { file, line: lineAt(text, first.offset), message, fix: FIXES[code] ?? 'Correct it.' } };
}

/** Most files are plain JSON, which Node reads ten times as fast. */
function parseQuickly(text: string, errors: ParseError[]): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return parse(text, errors, OPTIONS);
  }
}

/** Warns of duplicate keys, of which JSON parsers silently keep the last. */
export function duplicateKeys(file: string, text: string): FileDiagnostic[] {
  const diagnostics: FileDiagnostic[] = [];
  const open: Set<string>[] = [];
  const onObjectProperty = (key: string, offset: number): void => {
    if (!open.at(-1)!.has(key)) return void open.at(-1)!.add(key);
    const message = `${quote(key)} is given twice, and only the last counts.`;
    diagnostics.push({ file, line: lineAt(text, offset), message, fix: 'Remove one.', warning: true });
  };
  visit(
    text,
    { onObjectBegin: () => void open.push(new Set()), onObjectEnd: () => void open.pop(), onObjectProperty },
    OPTIONS,
  );
  return diagnostics;
}
