import { propertiesIn, type Properties } from './properties.js';
import { sized } from './structures.js';
import type { WordFile } from './word-file.js';

const KIND = { paragraph: 1, character: 2 };
/** Also ends a circle of styles that are based on each other. */
const MAX_INHERITANCE = 16;

export interface Style {
  paragraph: Properties;
  character: Properties;
}

/** `base` is the index of the style that it is based on. */
type Definition = Style & { base: number };

/** The style sheet, each style with what it inherits. */
export function readStyles(file: WordFile): Style[] {
  const sheet = file.table('Stshf');
  if (sheet.length === 0) return [];
  const next = fieldReader(sheet, 0);
  const header = next();
  const [count, nameAt] = [header.readUInt16LE(0), header.readUInt16LE(2)];
  const own = Array.from({ length: count }, () => readDefinition(next(), nameAt));
  return own.map((style) => {
    const lineage: Definition[] = [];
    for (; style && lineage.length < MAX_INHERITANCE; style = own[style.base]) lineage.unshift(style);
    const merged = (key: keyof Style): Properties => new Map(lineage.flatMap((ancestor) => [...ancestor[key]]));
    return { paragraph: merged('paragraph'), character: merged('character') };
  });
}

/** Undefined for an empty slot, and for the style of a table or a list. */
function readDefinition(bytes: Buffer, nameAt: number): Definition | undefined {
  if (bytes.length === 0) return undefined;
  const [kind, base] = [bytes[2]! & 15, bytes.readUInt16LE(2) >> 4];
  if (kind > KIND.character) return undefined;
  // The name has a count before it and a NUL after it.
  const next = fieldReader(bytes, nameAt + 4 + bytes.readUInt16LE(nameAt) * 2);
  const paragraph = propertiesIn(kind === KIND.paragraph ? next().subarray(2) : Buffer.of());
  return { base, paragraph, character: propertiesIn(next()) };
}

/** Returns a function that reads the next of some fields that each follow their size, and are padded to an even one. */
function fieldReader(bytes: Buffer, at: number): () => Buffer {
  return () => {
    const field = at + 2 <= bytes.length ? sized(bytes, at) : Buffer.of();
    at += 2 + field.length + (field.length % 2);
    return field;
  };
}

/** Each entry begins with its size, and has the font's name at byte 40. */
export function readFonts(file: WordFile): string[] {
  const table = file.table('SttbfFfn');
  const names: string[] = [];
  for (let at = 4; at < table.length; at += 1 + table[at]!) {
    names.push(table.toString('utf16le', at + 40, at + 1 + table[at]!).split('\0')[0]!);
  }
  return names;
}
