import { randomInt } from 'node:crypto';
import type { GeneratePasswordArgs, GeneratePasswordResult } from '../../generated/basics.js';

/** No quote or backslash, which would be escaped in JSON and then copied wrongly. */
const CHARACTER_CLASSES = ['abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', '0123456789', '!#$%&*+-=?@^_'];
const ALPHABET = CHARACTER_CLASSES.join('');

export default function generatePassword({ length }: GeneratePasswordArgs): GeneratePasswordResult {
  // Rejection sampling keeps all valid passwords equally likely, which inserting one character of each class would not.
  for (;;) {
    const characters = Array.from({ length }, () => ALPHABET.charAt(randomInt(ALPHABET.length)));
    if (CHARACTER_CLASSES.every((kind) => characters.some((character) => kind.includes(character)))) {
      return { password: characters.join('') };
    }
  }
}
