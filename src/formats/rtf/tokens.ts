/** A control word and its number, a byte in hexadecimal, a control symbol, a brace, or text. */
const TOKEN = /\\([a-z]+)(-?\d+)? ?|\\'([\da-f]{2})|\\([^])|([{}])|([^\\{}\r\n]+)/gi;

export type Token =
  | { kind: '{' | '}' }
  /** One character for each byte. They are in the encoding of the current font. */
  | { kind: 'bytes'; bytes: string }
  /** A word such as `par`, or a symbol such as `~`. */
  | { kind: 'control'; word: string; number?: number };

/** `source` has one character for each byte. Binary data is passed over. */
export function* tokensOf(source: string): Generator<Token> {
  const token = new RegExp(TOKEN);
  for (let match; (match = token.exec(source));) {
    const { 1: word, 2: digits, 3: hex, 4: symbol = '', 5: brace, 6: text } = match;
    const number = digits === undefined ? undefined : Number(digits);
    if (word === 'bin') token.lastIndex += Math.max(0, number ?? 0);
    else if (word) yield { kind: 'control', word, number };
    else if (brace) yield { kind: brace as '{' | '}' };
    else if (hex) yield { kind: 'bytes', bytes: String.fromCharCode(parseInt(hex, 16)) };
    else if (text || '\\{}'.includes(symbol)) yield { kind: 'bytes', bytes: text ?? symbol };
    else yield { kind: 'control', word: symbol };
  }
}
