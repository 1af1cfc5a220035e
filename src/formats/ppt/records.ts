/** A PowerPoint 97-2003 file is a tree of these. */
export interface PptRecord {
  type: number;
  /** A number in the record's header, whose meaning depends on its type. */
  instance: number;
  body: Buffer;
  isContainer: boolean;
}

/** Record types, from [MS-PPT] and [MS-ODRAW]. */
// prettier-ignore
export const TYPE = {
  slideAtom: 0x3ef, slidePersist: 0x3f3, slideShowInfo: 0x3f9, objectReference: 0xbc1,
  outlineReference: 0xf9e, textHeader: 0xf9f, utf16Text: 0xfa0, textStyles: 0xfa1, latin1Text: 0xfa8, fontEntity: 0xfb7,
  string: 0xfba, hyperlinkAtom: 0xfd3, hyperlink: 0xfd7, slideNumberField: 0xfd8, linkRange: 0xfdf, slideList: 0xff0,
  link: 0xff2, linkAtom: 0xff3, tagData: 0x138b, comment: 0x2ee0, group: 0xf003, shape: 0xf004, options: 0xf00b,
  placeholder: 0xbc3, numbering: 0xfac, outlineNumbering: 0xfae, footers: 0xfd9,
  textBox: 0xf00d, childAnchor: 0xf00f, moreOptions: 0xf122,
};

export function recordAt(bytes: Buffer, at: number): PptRecord {
  const [head, type] = [bytes.readUInt16LE(at), bytes.readUInt16LE(at + 2)];
  const body = bytes.subarray(at + 8, at + 8 + bytes.readUInt32LE(at + 4));
  return { type, instance: head >> 4, body, isContainer: (head & 15) === 15 || type === TYPE.tagData };
}

export function children({ body }: PptRecord): PptRecord[] {
  const records: PptRecord[] = [];
  for (let at = 0; at + 8 <= body.length; at += 8 + records.at(-1)!.body.length) records.push(recordAt(body, at));
  return records;
}

export function child(parent: PptRecord, wanted: number): PptRecord | undefined {
  return children(parent).find(({ type }) => type === wanted);
}

/** The outermost records of this type, at any depth. */
export function findAll(record: PptRecord, wanted: number): PptRecord[] {
  if (record.type === wanted) return [record];
  return record.isContainer ? children(record).flatMap((each) => findAll(each, wanted)) : [];
}

/** A container tells its strings apart by their `instance`. */
export function stringIn(parent: PptRecord, wanted: number): string | undefined {
  const found = children(parent).find(({ type, instance }) => type === TYPE.string && instance === wanted);
  return found?.body.toString('utf16le').replaceAll('\r', '\n');
}

/** UTF-16 text, up to the NUL that pads it. */
export function paddedText(bytes: Buffer): string {
  return bytes.toString('utf16le').split('\0')[0]!;
}
