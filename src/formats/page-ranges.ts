import { ToolError } from '../core/errors.js';
import { quote } from '../core/text.js';
import type { PageRange } from './format.js';

/** Reads `87`, `3-5`, `10-` or a list of these, such as `1,3-5`. */
export function parsePages(text: string): PageRange[] {
  return text.split(',').map((range) => {
    const [, from, dash, to] = /^(\d+)(?:\s*([-–])\s*(\d+)?)?$/.exec(range.trim()) ?? [];
    const first = Number(from);
    const last = dash ? Number(to ?? Infinity) : first;
    if (first >= 1 && last >= first) return { first, last };
    throw new ToolError(
      'invalid_arguments',
      `"pages" cannot be ${quote(text)}.`,
      'Pages count from 1, as in "87", "3-5", "10-" or "1,4-6".',
    );
  });
}

/** Ascending page numbers as `pages` takes them. Past `maxRanges`, the last range takes in the gaps. */
export function formatPages(numbers: number[], maxRanges = Infinity): string {
  const ranges: PageRange[] = [];
  for (const number of numbers) {
    const open = ranges.at(-1);
    if (open && (open.last === number - 1 || ranges.length === maxRanges)) open.last = number;
    else ranges.push({ first: number, last: number });
  }
  return ranges.map(({ first, last }) => (first === last ? first : `${first}-${last}`)).join();
}
