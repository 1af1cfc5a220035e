import { decompressRTF } from '@kenjiuno/decompressrtf';
import msgReader, { type FieldsData } from '@kenjiuno/msgreader';
import iconv from 'iconv-lite';
import { CompoundFile } from '../compound-file.js';
import { encryptedError, type DocumentEntry, type DocumentPart, type InputFile } from '../format.js';
import { readParts as readRtf } from '../rtf/rtf.js';
import { encodingOfCodePage } from '../text/code-page.js';
import { readEntries as readMimeEntries } from './eml.js';
import { messageText, type Body, type Header } from './message.js';

const MsgReader = msgReader.default;
/** By code page, the Windows ids of the languages and locales that use it. The rest use 1252. */
// prettier-ignore
const LOCALES = {
  874: [0x1e], 932: [0x11], 936: [0x804, 0x1004], 949: [0x12], 950: [0x04],
  1250: [0x05, 0x0e, 0x15, 0x18, 0x1b, 0x1c, 0x24, 0x41a, 0x81a], 1251: [0x02, 0x19, 0x22, 0x23, 0x2f, 0x3f, 0xc1a],
  1253: [0x08], 1254: [0x1f], 1255: [0x0d], 1256: [0x01, 0x20, 0x29], 1257: [0x25, 0x26, 0x27], 1258: [0x2a],
};
/** The code pages that only mail is sent in: the name of each, and the one that Windows stores the same language in. */
const MAIL_CODE_PAGES: Record<number, { encoding: string; stored: number }> = {
  20932: { encoding: 'euc-jp', stored: 932 },
  38598: { encoding: 'iso-8859-8', stored: 1255 },
  50220: { encoding: 'iso-2022-jp', stored: 932 },
  50221: { encoding: 'iso-2022-jp', stored: 932 },
  50222: { encoding: 'iso-2022-jp', stored: 932 },
  51936: { encoding: 'gbk', stored: 936 },
};

export function* readParts({ bytes, shown }: InputFile): Generator<DocumentPart> {
  const fields = open(bytes).getFileData();
  const { messageClass = 'IPM.Note', recipients = [] } = fields;
  if (messageClass === 'IPM.Note.SMIME') throw encryptedError(shown);
  const addressees = (type: string): string =>
    recipients
      .filter(({ recipType = 'to' }) => recipType === type)
      .map(({ name, smtpAddress, email }) => mailbox(name, smtpAddress ?? email))
      .join(', ');
  const headers: Header[] = [
    ['From', mailbox(fields.senderName, fields.senderSmtpAddress ?? fields.senderEmail)],
    ['To', addressees('to')],
    ['Cc', addressees('cc')],
    ['Bcc', addressees('bcc')],
    ['Date', fields.clientSubmitTime ?? fields.messageDeliveryTime],
    ['Subject', fields.subject],
    ['Start', fields.apptStartWhole],
    ['End', fields.apptEndWhole],
    ['Location', fields.apptLocation],
  ];
  const isMail = /^(IPM\.(Note|Post)|REPORT)/i.test(messageClass);
  const body = bodyOf(fields);
  yield {
    text: messageText(headers, body),
    softWrapped: !body.html,
    warning: isMail ? undefined : `an Outlook item of class ${messageClass}, whose other fields are not read`,
  };
}

export function readEntries({ bytes }: InputFile): Promise<DocumentEntry[]> {
  const reader = open(bytes);
  const entries = (reader.getFileData().attachments ?? []).map((attachment, index) => {
    // An attachment may be only a link to a file.
    const isStored = attachment.innerMsgContent || attachment.dataId !== undefined;
    const { fileName, content } = isStored ? reader.getAttachment(attachment) : { ...attachment, content: Buffer.of() };
    const name = fileName || attachment.fileNameShort || attachment.name || `attachment-${index + 1}`;
    return { name, size: content.length, read: () => content };
  });
  // The one attachment of a signed message is its MIME source, which holds the real ones.
  const isSigned = /\.MultipartSigned$/i.test(reader.getFileData().messageClass ?? '') && entries.length === 1;
  return isSigned ? readMimeEntries({ bytes: Buffer.from(entries[0]!.read()) }) : Promise.resolve(entries);
}

/** A message that is not in Unicode states its code page among its properties, so it is parsed twice. */
function open(bytes: Buffer): InstanceType<typeof MsgReader> {
  const { buffer, byteOffset, length } = new CompoundFile(bytes).rewritten();
  const view = new DataView(buffer, byteOffset, length);
  const { error, messageCodepage, messageLocaleId, internetCodepage = 1252 } = new MsgReader(view).getFileData();
  if (error) throw new Error('it is not an Outlook message');
  const reader = new MsgReader(view);
  const likely = MAIL_CODE_PAGES[internetCodepage]?.stored ?? internetCodepage;
  const codePage = messageCodepage ?? (messageLocaleId ? codePageOfLocale(messageLocaleId) : likely);
  reader.parserConfig = { ansiEncoding: encodingOfCodePage(codePage) };
  return reader;
}

/** Outlook stores 8-bit strings in the Windows code page of the locale, not in the one that the message was sent in. */
function codePageOfLocale(locale: number): number {
  const found = Object.entries(LOCALES).find(([, ids]) => ids.includes(locale) || ids.includes(locale & 0x3ff));
  return Number(found?.[0] ?? 1252);
}

function mailbox(name = '', address = ''): string {
  return name && address && name !== address ? `${name} <${address}>` : address || name;
}

/** Outlook stores up to three forms of the body. Only HTML and RTF keep tables and raised text. */
function bodyOf({ bodyHtml, html, compressedRtf, body, internetCodepage = 1252 }: FieldsData): Body {
  if (bodyHtml) return { html: bodyHtml, text: body };
  const encoding = MAIL_CODE_PAGES[internetCodepage]?.encoding ?? encodingOfCodePage(internetCodepage);
  if (html) return { html: iconv.decode(Buffer.from(html), encoding), text: body };
  if (!compressedRtf) return { text: body };
  const parts = [...readRtf({ bytes: Buffer.from(decompressRTF([...compressedRtf])) })];
  return { text: parts.map(({ text }) => text).join('\n') || body };
}
