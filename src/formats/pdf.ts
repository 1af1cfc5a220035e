import { getDocumentProxy } from 'unpdf';
import { ToolError } from '../core/errors.js';
import { count, quote } from '../core/text.js';
import { checkUnpackedSize, type DocumentPart, type InputFile } from './format.js';

interface TextItem {
  str: string;
  hasEOL: boolean;
  height: number;
  /** Its last number is the height of the baseline on the page. */
  transform: number[];
}

const NO_TEXT = 'no text (blank, or a scan)';

/** What pdf.js warns of as it drops text and carries on, and what that means to a reader. */
const LOSSES: [RegExp, string][] = [
  [/translateFont failed.*cMap/i, 'a font needs an East Asian character map that is not in the file'],
  [/translateFont failed/, 'a font is corrupt'],
  [/Invalid stream/, 'a part of the file is corrupt'],
];

export async function* readParts({ bytes, shown, progress }: InputFile): AsyncGenerator<DocumentPart> {
  let loss: string | undefined;
  // eslint-disable-next-line no-console -- pdf.js has no other way to report, and this process does one job at a time.
  console.warn = (warning: string): void => {
    loss ??= LOSSES.find(([pattern]) => pattern.test(warning))?.[1];
  };
  const pdf = await open(bytes, shown);
  try {
    let length = 0;
    let firstLoss: string | undefined;
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items } = await page.getTextContent();
      const text = textOf(items.filter((item) => 'str' in item));
      page.cleanup();
      checkUnpackedSize((length += text.length), shown);
      const warning = loss ? `text is missing here and perhaps later, as ${loss}` : text ? undefined : NO_TEXT;
      yield { location: { unit: 'page', number, total: pdf.numPages }, text, warning };
      firstLoss ??= loss;
      loss = undefined;
      progress(number, pdf.numPages);
    }
    if (length > 0) return;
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

function textOf(items: TextItem[]): string {
  const render = (item: TextItem, index: number): string =>
    (isRaisedNumber(item, items[index - 1]) ? '^' : '') + item.str + (item.hasEOL ? '\n' : '');
  return items.map(render).join('').trim();
}

/** An exponent or a footnote's mark, which would otherwise join the figure before it. */
function isRaisedNumber({ str, height, transform }: TextItem, before: TextItem | undefined): boolean {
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
