import { formatNumeralLike } from '../office/numerals.js';
import { bulletOf } from '../office/symbols.js';
import type { Element } from './elements.js';

export interface List {
  /** The style of each level. */
  levels: Element[];
  /** The last number at each depth. A list shares them with those that continue it. */
  counts: number[];
  depth: number;
}

/** Counts an item, and gives its label. */
export function nextLabel({ levels, counts, depth }: List, restart?: string): string {
  const startOf = (index: number): number => Number(levels[index]?.attribs['text:start-value'] ?? 1);
  for (let index = 0; index < depth; index++) counts[index] ??= startOf(index);
  counts[depth] = Number(restart ?? (counts[depth] ?? startOf(depth) - 1) + 1);
  counts.length = depth + 1;

  const level = levels[depth]?.attribs;
  if (level?.['style:num-format'] === undefined)
    return `${'  '.repeat(depth)}${bulletOf(level?.['text:bullet-char'] ?? '', '')} `;
  const numeral = (index: number): string => {
    const format = levels[index]?.attribs['style:num-format'];
    if (!format) return '';
    return formatNumeralLike(counts[index] ?? startOf(index), level['loext:is-legal'] === 'true' ? '1' : format);
  };
  const shown = counts.map((_, index) => numeral(index)).slice(-Number(level['text:display-levels'] ?? 1));
  const label =
    level['loext:num-list-format']?.replace(/%(\d+)%/g, (_, place: string) => numeral(Number(place) - 1)) ??
    (level['style:num-prefix'] ?? '') + shown.filter(Boolean).join('.') + (level['style:num-suffix'] ?? '');
  return label.trim() && `${label.trim()} `;
}
