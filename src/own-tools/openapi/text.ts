import { createHash } from 'node:crypto';
import { stringOf } from './document.js';

/** `listPets` and `pets/list-all` as `list_pets` and `pets_list_all`. */
export function snakeCase(text: string): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, '_')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/^_|_$/g, '');
}

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 6);
}

/** Markdown or HTML as one line of at most `maxLength` characters. Descriptions use tokens in every conversation. */
export function plainText(value: unknown, maxLength: number): string {
  const text = stringOf(value)
    .slice(0, maxLength * 10)
    .replace(/<\/?(p|a|b|i|em|strong|code|br|ul|ol|li)\b[^<>]*>/gi, '')
    .replace(/\[([^[\]]+)\]\([^()\s]+\)/g, '$1')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  if (text.length <= maxLength) return text;
  const start = text.slice(0, maxLength - 1).toWellFormed();
  const sentenceEnd = start.lastIndexOf('. ');
  return sentenceEnd > maxLength / 3 ? start.slice(0, sentenceEnd + 1) : `${start}…`;
}

/** Joins texts, each once, with a full stop between them. */
export function joinSentences(...texts: string[]): string {
  const kept = [...new Set(texts)].filter(Boolean);
  return kept.map((text, index) => (index < kept.length - 1 ? text.replace(/(?<![.!?:…])$/, '.') : text)).join(' ');
}
