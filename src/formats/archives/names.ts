import path from 'node:path';

const [HAS_EXTRA_FIELD, HAS_NAME] = [4, 8];
const FLAGS_OFFSET = 3;
const HEADER_BYTES = 10;

export function isGzip(start: Buffer): boolean {
  return start[0] === 0x1f && start[1] === 0x8b && start[2] === 8;
}

/** The names that a gzip file may be unpacked to: its own without `.gz`, then the one in its header, if any. */
export function gunzippedNames(start: Buffer, name: string): string[] {
  const own = path.basename(name).replace(/[.-]gz(ip)?$/i, '');
  const flags = start[FLAGS_OFFSET] ?? 0;
  if (!(flags & HAS_NAME) || start.length < HEADER_BYTES + 2) return [own];
  const from = HEADER_BYTES + (flags & HAS_EXTRA_FIELD ? 2 + start.readUInt16LE(HEADER_BYTES) : 0);
  return [own, cleanEntryName(start.toString('utf8', from, start.indexOf(0, from)))];
}

/** A relative path on one line, as an unpacking program would make of it: `../a\b` becomes `a/b`. */
export function cleanEntryName(name: string): string {
  return path.posix.join('/', name.replaceAll('\\', '/').replace(/\p{Cc}/gu, ' ')).slice(1);
}
