import iconv from 'iconv-lite';

/** The Windows code pages that iconv-lite knows only by another name. */
const NAMES = new Map(
  Object.entries({
    1200: 'utf-16le',
    10000: 'macintosh',
    20127: 'cp1252',
    51932: 'euc-jp',
    51949: 'euc-kr',
    54936: 'gb18030',
    65001: 'utf-8',
  }),
);

/** iconv-lite's name for a code page, by which RTF and Outlook state their encoding. It may be one that it lacks. */
export function encodingOfCodePage(codePage: number): string {
  return NAMES.get(String(codePage)) ?? `cp${codePage}`;
}

export function decodeCodePage(bytes: Uint8Array, codePage: number): string {
  return iconv.decode(Buffer.from(bytes), encodingOfCodePage(codePage));
}
