/** Formatting: each operand by its sprm, which is Word's term for the code of a property. */
export type Properties = Map<number, Buffer>;

/** The properties that matter, from [MS-DOC] 2.6. */
// prettier-ignore
export const SPRM = {
  // Of characters.
  deleted: 0x0800, inserted: 0x0801, insertedBy: 0x4804, deletedBy: 0x4863, hidden: 0x083c, struck: 0x0837,
  doubleStruck: 0x2a53, script: 0x2a48, position: 0x4845, font: 0x4a4f, symbol: 0x6a09, characterStyle: 0x4a30,
  isObject: 0x080a, dataOffset: 0x6a03, isData: 0x0806,
  // Of paragraphs and table rows.
  inTable: 0x2416, tableDepth: 0x6649, endsRow: 0x2417, endsInnerCell: 0x244b, endsInnerRow: 0x244c, cells: 0xd608,
  list: 0x460b, listLevel: 0x260a, outlineLevel: 0x2640, dropCap: 0x442c, storedElsewhere: 0x6646,
};
/** An operand's size, by the top three bits of its sprm. 0 means that the operand begins with its size. */
const OPERAND_BYTES = [1, 1, 2, 4, 2, 2, 0, 3];

export function propertiesIn(sprms: Buffer): Properties {
  const properties: Properties = new Map();
  for (let at = 0; at + 2 < sprms.length;) {
    const sprm = sprms.readUInt16LE(at);
    at += 2;
    const size = OPERAND_BYTES[sprm >> 13] || 1 + (sprm === SPRM.cells ? sprms.readUInt16LE(at) : sprms[at]!);
    if (at + size <= sprms.length) properties.set(sprm, sprms.subarray(at, at + size));
    at += size;
  }
  return properties;
}

export function numberOf(properties: Properties, sprm: number): number | undefined {
  const operand = properties.get(sprm);
  return operand?.readIntLE(0, operand.length);
}

/** A run's own properties laid over those of its styles. */
export function overlay(inherited: Properties, own: Properties): Properties {
  const properties = new Map(inherited);
  for (const [sprm, operand] of own) {
    // A toggle of 0x80 keeps the style's setting, and one of 0x81 reverses it.
    const isRelative = sprm >> 13 === 0 && operand[0]! >= 0x80;
    properties.set(sprm, isRelative ? Buffer.of(((properties.get(sprm)?.[0] ?? 0) ^ operand[0]!) & 1) : operand);
  }
  return properties;
}
