import {
  labelOf,
  requireApplicable,
  type DocumentFormat,
  type DocumentPart,
  type InputFile,
  type PartOptions,
} from '../format.js';

export interface DocumentText {
  /** UTF-8, which the server can page without decoding all of it. */
  text: Uint8Array;
  /** The scanned pages, each with the line that heads it in the text. */
  scans: { number: number; heading: string }[];
  entries: { name: string; size: number }[];
}

/** Each part under its heading. Text runs on from page to page, so only other parts follow a blank line. */
export async function documentText(
  file: InputFile,
  format: DocumentFormat,
  options: PartOptions,
): Promise<DocumentText> {
  requireApplicable(options, format, file.shown);
  const reader = await format.load();
  const pieces: string[] = [];
  const scans: DocumentText['scans'] = [];
  for await (const part of reader.readParts(file, options)) {
    const { location, scanned, text } = part;
    const heading = headingOf(part);
    if (pieces.length > 0) pieces.push(location?.unit === 'page' ? '\n' : '\n\n');
    pieces.push(heading && `${heading}\n`, text);
    if (scanned && location?.unit === 'page' && reader.renderPage) scans.push({ number: location.number, heading });
  }
  const entries = ((await reader.readEntries?.(file)) ?? []).map(({ name, size }) => ({ name, size }));
  return { text: new TextEncoder().encode(pieces.join('')), scans, entries };
}

function headingOf({ location, hidden, scanned, warning = scanned ? 'a scan' : undefined }: DocumentPart): string {
  if (!location) return warning ? `--- ${warning} ---` : '';
  const total = 'total' in location ? ` of ${location.total}` : '';
  return `--- ${labelOf(location)}${total}${hidden ? ' (hidden)' : ''}${warning ? `: ${warning}` : ''} ---`;
}
