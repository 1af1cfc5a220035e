import type { RecordReader } from './records.js';

/** A moniker is a stored address. It begins with the id of its kind. */
const [URL_MONIKER, FILE_MONIKER] = ['e0c9ea79', '03030000'];

/** The address in a Hyperlink object of [MS-OSHARED]. */
export function readLink(record: RecordReader): string {
  const HAS = { moniker: 0x01, location: 0x08, label: 0x10, frame: 0x80, monikerAsString: 0x100 };
  const text = (bytes: number, encoding: BufferEncoding = 'utf16le'): string =>
    record.bytes(bytes).toString(encoding).split('\0')[0]!;
  const string = (): string => text(record.u32() * 2);
  const moniker = (): string => {
    const kind = record.bytes(16).toString('hex', 0, 4);
    if (kind === URL_MONIKER) return text(record.u32());
    if (kind !== FILE_MONIKER) return 'an address that cannot be read';
    const parents = '../'.repeat(record.u16());
    const shortPath = text(record.u32(), 'latin1');
    if (record.skip(24).u32() === 0) return parents + shortPath;
    const bytes = record.u32();
    record.skip(2);
    return parents + text(bytes);
  };
  const flags = record.skip(20).u32();
  if (flags & HAS.label) string();
  if (flags & HAS.frame) string();
  let address = '';
  if (flags & HAS.moniker) address = flags & HAS.monikerAsString ? string() : moniker();
  return flags & HAS.location ? `${address}#${string()}` : address;
}
