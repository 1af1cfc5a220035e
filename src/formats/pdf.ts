import { getDocumentProxy } from 'unpdf';
import { ToolError } from '../core/errors.js';
import { count, quote } from '../core/text.js';
import { refuseUnpacked } from './office/office.js';

type OnPage = (done: number, total: number) => void;

interface Piece {
  str: string;
  hasEOL: boolean;
  height: number;
  /** Its last number is the height of the baseline on the page. */
  transform: number[];
}

const NO_TEXT = ': no text (blank, or a scan)';

/** What pdf.js warns of as it drops text and carries on, and what that means to a reader. */
const LOSSES: [RegExp, string][] = [
  [/translateFont failed.*cMap/i, 'a font needs an East Asian character map that is not in the file'],
  [/translateFont failed/, 'a font is corrupt'],
  [/Invalid stream/, 'a part of the file is corrupt'],
];

/** Each page's text under its number. */
export async function pdfText(bytes: Buffer, shown: string, onPage: OnPage): Promise<string> {
  let loss: string | undefined;
  // eslint-disable-next-line no-console -- pdf.js has no other way to tell, and this process does one job at a time.
  console.warn = (warning: string): void => {
    loss ??= LOSSES.find(([pattern]) => pattern.test(warning))?.[1];
  };
  const pdf = await open(bytes, shown);
  try {
    const pages: string[] = [];
    let length = 0;
    let firstLoss: string | undefined;
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items } = await page.getTextContent();
      const text = textOf(items.filter((item) => 'str' in item));
      page.cleanup();
      refuseUnpacked((length += text.length), shown);
      const remark = loss ? `: text is missing here and perhaps later, as ${loss}` : text ? '' : NO_TEXT;
      pages.push(`--- page ${number} of ${pdf.numPages}${remark} ---\n${text}`);
      firstLoss ??= loss;
      loss = undefined;
      onPage(number, pdf.numPages);
    }
    if (length > 0) return pages.join('\n');
    if (firstLoss) throw new ToolError('unsupported', `No text can be read from ${quote(shown)}: ${firstLoss}.`);
    throw new ToolError(
      'unsupported',
      `${quote(shown)} has no text on its ${count(pdf.numPages, 'page')}: it is probably scanned.`,
      'Run it through OCR, or save its pages as images and read those.',
    );
  } finally {
    await pdf.loadingTask.destroy();
  }
}

function textOf(pieces: Piece[]): string {
  const spell = (piece: Piece, index: number): string =>
    (isRaisedNumber(piece, pieces[index - 1]) ? '^' : '') + piece.str + (piece.hasEOL ? '\n' : '');
  return pieces.map(spell).join('').trim();
}

/** An exponent or a footnote's mark, which would otherwise join the figure before it. */
function isRaisedNumber({ str, height, transform }: Piece, before: Piece | undefined): boolean {
  if (!before || before.hasEOL || !/^[-+−]?\d/.test(str)) return false;
  const rise = transform[5]! - before.transform[5]!;
  return height < 0.9 * before.height && rise > 0.15 * before.height && rise < before.height;
}

function open(bytes: Buffer, shown: string): ReturnType<typeof getDocumentProxy> {
  // Without `stopAtErrors`, a damaged page would pass for a short one.
  return getDocumentProxy(new Uint8Array(bytes), { stopAtErrors: true }).catch((error: Error) => {
    if (error.name !== 'PasswordException') throw error;
    throw new ToolError('unsupported', `${quote(shown)} is encrypted with a password.`, 'Save a copy without one.');
  });
}
