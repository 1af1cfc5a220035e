import { findNodeAtLocation, parseTree, type Node } from 'jsonc-parser';
import type { Diagnostic } from './bindings/binding.js';

/** A mistake in a folder of tools, as people are told of it. */
export interface FileDiagnostic {
  file: string;
  /** From 1. Absent where the whole file or folder is meant. */
  line?: number;
  message: string;
  fix: string;
  /** The file loads all the same. */
  warning?: true;
}

export function formatDiagnostic({ file, line, message, fix, warning }: FileDiagnostic): string {
  return `${file}${line ? `:${line}` : ''}: ${warning ? 'warning' : 'error'}: ${message} ${fix}`;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** Gives each mistake its line, or that of the nearest thing around it. A repeated mistake is told once. */
export function locate(mistakes: Diagnostic[], file: string, text: string): FileDiagnostic[] {
  if (mistakes.length === 0) return [];
  const tree = parseTree(text, [], { allowTrailingComma: true })!;
  const nearest = (at: Diagnostic['at']): Node => findNodeAtLocation(tree, at) ?? nearest(at.slice(0, -1));
  const problems = mistakes.map(({ at, ...rest }) => {
    const node = nearest(at);
    return { file, line: lineAt(text, (node.parent?.type === 'property' ? node.parent : node).offset), ...rest };
  });
  return [...new Map(problems.map((problem) => [formatDiagnostic(problem), problem])).values()];
}
