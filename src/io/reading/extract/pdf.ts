import { getDocumentProxy } from 'unpdf';
import { ToolError } from '../../../core/errors.js';
import { count, quote } from '../../../core/text.js';
import { refuseUnpacked } from './office.js';

type OnPage = (done: number, total: number) => void;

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
      const text = items
        .map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : ''))
        .join('')
        .trim();
      page.cleanup();
      refuseUnpacked((length += text.length), shown);
      const remark = loss
        ? `: text is missing here and perhaps later, as ${loss}`
        : text
          ? ''
          : ': no text (blank, or a scan)';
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

function open(bytes: Buffer, shown: string): ReturnType<typeof getDocumentProxy> {
  // Without `stopAtErrors`, a damaged page would pass for a short one.
  return getDocumentProxy(new Uint8Array(bytes), { stopAtErrors: true }).catch((error: Error) => {
    if (error.name !== 'PasswordException') throw error;
    throw new ToolError('unsupported', `${quote(shown)} is encrypted with a password.`, 'Save a copy without one.');
  });
}
