import { findNodeAtLocation, parseTree, type Node } from 'jsonc-parser';
import type { JsonPath } from '../core/json.js';

/** An error or warning about one value in a tool file. */
export interface Diagnostic {
  at: JsonPath;
  message: string;
  /** What to do about it, as a sentence. */
  fix: string;
  /** A warning does not keep the file from loading. */
  warning?: true;
}

/** A diagnostic as it is reported: by file and line. */
export interface FileDiagnostic extends Omit<Diagnostic, 'at'> {
  file: string;
  /** Starts at 1. Absent if the whole file or folder is meant. */
  line?: number;
}

export function warning(at: JsonPath, message: string, fix: string): Diagnostic {
  return { at, message, fix, warning: true };
}

/** Whether any of them keeps a file from loading. */
export function hasErrors(diagnostics: Pick<Diagnostic, 'warning'>[]): boolean {
  return diagnostics.some(({ warning }) => !warning);
}

export function formatDiagnostic({ file, line, message, fix, warning }: FileDiagnostic): string {
  return `${file}${line ? `:${line}` : ''}: ${warning ? 'warning' : 'error'}: ${message} ${fix}`;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** Gives each diagnostic the line of its value, or of the nearest enclosing one. Duplicates are dropped. */
export function locate(diagnostics: Diagnostic[], file: string, text: string): FileDiagnostic[] {
  if (diagnostics.length === 0) return [];
  const tree = parseTree(text, [], { allowTrailingComma: true })!;
  const nearest = (at: JsonPath): Node => findNodeAtLocation(tree, at) ?? nearest(at.slice(0, -1));
  const located = diagnostics.map(({ at, ...rest }) => {
    const node = nearest(at);
    return { file, line: lineAt(text, (node.parent?.type === 'property' ? node.parent : node).offset), ...rest };
  });
  return [...new Map(located.map((diagnostic) => [formatDiagnostic(diagnostic), diagnostic])).values()];
}
