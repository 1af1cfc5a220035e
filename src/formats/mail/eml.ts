import { TextDecoder } from '@exodus/bytes/encoding.js';
import PostalMime, { decodeWords, type Email } from 'postal-mime';
import { encryptedError, type DocumentEntry, type DocumentPart, type InputFile } from '../format.js';
import { messageText, type Header } from './message.js';

// postal-mime decodes with the global class, and Node's own takes windows-1252 for Latin-1, which has no € or ’.
globalThis.TextDecoder = TextDecoder;

const HEADERS = ['From', 'Sender', 'Reply-To', 'To', 'Cc', 'Bcc', 'Date', 'Subject'];
const ENCRYPTED = /^(multipart\/encrypted|application\/(x-)?pkcs7-mime(?!.*signed-data))/is;
/** For an attachment with no name, where the subtype is not its extension. */
const EXTENSIONS = new Map(Object.entries({ rfc822: 'eml', plain: 'txt', calendar: 'ics', 'octet-stream': 'bin' }));

export async function* readParts({ bytes, shown }: InputFile): AsyncGenerator<DocumentPart> {
  const mail = await parse(bytes);
  const header = (name: string): string =>
    mail.headers.flatMap(({ key, value }) => (key === name.toLowerCase() ? decodeWords(value) : [])).join(', ');
  if (ENCRYPTED.test(header('Content-Type'))) throw encryptedError(shown);
  const headers = HEADERS.map((name): Header => [name, header(name)]);
  // Any text parses as mail, and would lose its first lines as unknown headers.
  if (![...HEADERS, 'Content-Type'].some(header)) throw new Error('it has no mail headers');
  yield { text: messageText(headers, mail), softWrapped: !mail.html };
}

export async function readEntries({ bytes }: Pick<InputFile, 'bytes'>): Promise<DocumentEntry[]> {
  return (await parse(bytes)).attachments.map(({ filename, mimeType, content }, index) => {
    const data = new Uint8Array(content as ArrayBuffer);
    const subtype = mimeType.replace(/.*\//, '');
    const name = filename || `attachment-${index + 1}.${EXTENSIONS.get(subtype) ?? subtype}`;
    return { name, size: data.length, read: () => data };
  });
}

/** An enclosed message becomes an attachment, so that its headers and attachments stay its own. */
function parse(bytes: Buffer): Promise<Email> {
  return PostalMime.parse(bytes, { forceRfc822Attachments: true });
}
