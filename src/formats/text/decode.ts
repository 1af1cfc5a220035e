import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';

const USUAL_ENCODINGS =
  'The usual ones, by language: windows-1252 (Western European), windows-1250 (Central European), ' +
  'windows-1251 (Cyrillic), windows-1253 (Greek), windows-1254 (Turkish), windows-1255 (Hebrew), ' +
  'windows-1256 (Arabic), windows-874 (Thai), shift_jis (Japanese), gbk (Simplified Chinese), ' +
  'big5 (Traditional Chinese), euc-kr (Korean), utf-16le (any). A wrong one gives garbled letters, often with no error.';

export interface Encoding {
  /** The name in the WHATWG Encoding Standard: `utf-8`, `utf-16le`, `windows-1252`… */
  name: string;
  /** The length of the file's byte order mark, or 0. */
  bomBytes: number;
}

/** Turns bytes into text, or throws. With `more`, a character may be left unfinished until the next call. */
export type Decode = (bytes: Uint8Array, more?: boolean) => string;

/** The encoding of the file that begins with `start`. A byte order mark overrides the `requested` one. */
export function encodingOf(start: Uint8Array, requested = 'utf-8'): Encoding {
  const name = normalizeEncoding(requested);
  // The standard maps encodings that it forbids, such as ISO-2022-KR, to "replacement".
  if (!name || name === 'replacement') {
    throw new ToolError('invalid_arguments', `The "encoding" ${quote(requested)} is not known.`, USUAL_ENCODINGS);
  }
  const fromBom = getBOMEncoding(start);
  return fromBom ? { name: fromBom, bomBytes: fromBom === 'utf-8' ? 3 : 2 } : { name, bomBytes: 0 };
}

/** A decoder for the bytes after the byte order mark. `what` names them in its error. */
export function decoderFor({ name, bomBytes }: Encoding, what: () => string, fatal = true): Decode {
  const decoder = new TextDecoder(name, { fatal, ignoreBOM: true });
  return (bytes, more = false) => {
    try {
      return decoder.decode(bytes, { stream: more });
    } catch {
      throw new ToolError(
        'unsupported',
        `${what()} is not valid ${name} text.`,
        bomBytes > 0
          ? 'The file is marked as being in that encoding, so it is damaged there.'
          : `If it was saved in another encoding, name that in the file tool's "encoding". ${USUAL_ENCODINGS}`,
      );
    }
  };
}

/** A whole file's text, without its byte order mark. */
export function decodeText(bytes: Uint8Array, shown: string, requested?: string): string {
  const encoding = encodingOf(bytes, requested);
  return decoderFor(encoding, () => quote(shown))(bytes.subarray(encoding.bomBytes));
}
