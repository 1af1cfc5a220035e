import { randomInt } from 'node:crypto';
import type { GeneratePasswordArgs, GeneratePasswordResult } from '../../generated/basics.js';

/** No quote or backslash, which would be escaped in JSON and then copied wrongly. */
const KINDS = ['abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', '0123456789', '!#$%&*+-=?@^_'];
const ALPHABET = KINDS.join('');

export default function generatePassword({ length }: GeneratePasswordArgs): GeneratePasswordResult {
  // Drawing again, rather than planting one of each kind, leaves all such passwords equally likely.
  for (;;) {
    const characters = Array.from({ length }, () => ALPHABET.charAt(randomInt(ALPHABET.length)));
    if (KINDS.every((kind) => characters.some((character) => kind.includes(character)))) {
      return { password: characters.join('') };
    }
  }
}
