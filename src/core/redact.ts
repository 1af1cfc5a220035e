import { escapeRegExp } from './text.js';

/** A shorter value, such as a port or "true", would turn up in results by chance. */
export const MIN_SECRET_LENGTH = 8;

export type Redact = (text: string) => string;

/** Replaces each secret with its label, also where it is URL-, JSON- or HTML-encoded. Redact before cutting a text. */
export function createRedact(labelBySecret: ReadonlyMap<string, string>): Redact {
  const secrets = [...labelBySecret]
    // Logs go line by line, and a header drops the line break that a pasted value may end with.
    .flatMap(([secret, label]) => {
      const lines = secret.split('\n').map((line) => line.trim());
      const texts = new Set([secret, ...lines.filter((line) => line.length >= MIN_SECRET_LENGTH)]);
      return [...texts].map((text) => ({ text, label }));
    })
    .sort((a, b) => b.text.length - a.text.length);
  if (secrets.length === 0) return (text) => text;
  // A label stands for itself, so that redacting twice is the same as once.
  const labels = [...new Set(labelBySecret.values())].map(escapeRegExp);
  const groups = secrets.map(({ text }) => `(${text.replace(/[^A-Za-z\d]/gu, encodingsOf)})`);
  const pattern = new RegExp([...labels, ...groups].join('|'), 'g');
  return (text) =>
    text.replace(pattern, (found, ...groups: unknown[]) => secrets.find((_, index) => groups[index])?.label ?? found);
}

/** Encoders differ in which characters they escape, so each character may take any of its forms. */
function encodingsOf(character: string): string {
  const hex = (code: number, digits: number): string =>
    code
      .toString(16)
      .padStart(digits, '0')
      .replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  const inUrl = [...Buffer.from(character)].map((byte) => `%${hex(byte, 2)}`).join('');
  const inJson = character.replace(/[^]/g, (unit) => `\\\\u${hex(unit.charCodeAt(0), 4)}`);
  const code = character.codePointAt(0)!;
  // Any named reference will do, as the rest of the secret must match too.
  const inHtml = `&(?:#0{0,2}${code}|#[xX]0{0,2}${hex(code, 1)}|[A-Za-z]{2,8});`;
  const short = character === ' ' ? '+' : character === '/' ? '\\/' : JSON.stringify(character).slice(1, -1);
  return `(?:${[inUrl, inJson, inHtml, ...[...new Set([short, character])].map(escapeRegExp)].join('|')})`;
}
