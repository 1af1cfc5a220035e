// The lists and strings that occur throughout a Word 97-2003 file.

export interface Range {
  start: number;
  end: number;
}

/** Reads a PLC: a list of positions, followed by `dataBytes` for each range between them. */
export function plcEntries(plc: Buffer, dataBytes: number): (Range & { data: Buffer })[] {
  const length = Math.max(0, Math.floor((plc.length - 4) / (4 + dataBytes)));
  return Array.from({ length }, (_, index) => {
    const at = 4 * (length + 1) + index * dataBytes;
    const [start, end] = [plc.readUInt32LE(index * 4), plc.readUInt32LE(index * 4 + 4)];
    return { start, end, data: plc.subarray(at, at + dataBytes) };
  });
}

/** The bytes that follow their 16-bit count, which is in units of `bytesEach`. */
export function sized(bytes: Buffer, at: number, bytesEach = 1): Buffer {
  return bytes.subarray(at + 2, at + 2 + bytes.readUInt16LE(at) * bytesEach);
}

/** Reads UTF-16 strings that each follow their length. */
export function stringsIn(bytes: Buffer, count = Infinity): string[] {
  const strings: string[] = [];
  for (let at = 0; at + 2 <= bytes.length && strings.length < count; at += 2 + strings.at(-1)!.length * 2) {
    strings.push(sized(bytes, at, 2).toString('utf16le'));
  }
  return strings;
}
