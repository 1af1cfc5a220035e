import { getDocumentProxy } from 'unpdf';
import { ToolError } from '../../../core/errors.js';
import { count, quote } from '../../../core/text.js';
import { refuseUnpacked } from './office.js';

/** Each page's text under its number. */
export async function pdfText(
  bytes: Buffer,
  shown: string,
  onPage: (done: number, total: number) => void,
): Promise<string> {
  // Without `stopAtErrors`, a damaged page would pass for a short one.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { stopAtErrors: true, verbosity: 0 }).catch(
    (error: Error) => {
      if (error.name !== 'PasswordException') throw error;
      throw new ToolError('unsupported', `${quote(shown)} is encrypted with a password.`, 'Save a copy without one.');
    },
  );
  try {
    const pages: string[] = [];
    let length = 0;
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items } = await page.getTextContent();
      const text = items
        .map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : ''))
        .join('')
        .trim();
      refuseUnpacked((length += text.length), shown);
      pages.push(`--- page ${number} of ${pdf.numPages}${text ? '' : ': no text (blank, or a scan)'} ---\n${text}`);
      page.cleanup();
      onPage(number, pdf.numPages);
    }
    if (length > 0) return pages.join('\n');
    throw new ToolError(
      'unsupported',
      `${quote(shown)} has no text on its ${count(pdf.numPages, 'page')}: it is probably scanned.`,
      'Run it through OCR, or save its pages as images and read those.',
    );
  } finally {
    await pdf.loadingTask.destroy();
  }
}
