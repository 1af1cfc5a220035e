import { nextArguments } from './server.js';

/** A result's lines, without its notes. */
export function bodyOf(text) {
  return text.split('\n').filter((line) => !/^\[.* .*\]$/.test(line));
}

/** Follows a tool's own directions from its first part to its last, and returns each part's text. */
export async function allParts(server, tool, args) {
  const parts = [];
  for (let next = args; next; next = nextArguments(parts.at(-1))) parts.push(await server.ok(tool, next));
  return parts;
}

/** `{ 'PREFIX000.txt': contents, … }`, in the order of the names. */
export function numberedFiles(amount, prefix = 'file-', contents = '') {
  const name = (index) => `${prefix}${String(index).padStart(String(amount).length, '0')}.txt`;
  return Object.fromEntries(Array.from({ length: amount }, (_, index) => [name(index), contents]));
}
