import { labelOf, type DocumentFormat, type DocumentPart, type InputFile } from '../format.js';
import type { ScaledImage } from '../image/scale.js';
import { DOCUMENT_FORMATS } from '../registry.js';
import type { SheetAsCsv } from '../table/sheets.js';

/** What a worker thread can do with a file. A `format` is the `name` of one in the registry. */
export interface ExtractJobs {
  /** The result is UTF-8, which the server can page without decoding all of it. */
  text: { options: { format: string }; result: Uint8Array };
  parts: { options: { format: string; encoding?: string }; result: ExtractedDocument };
  sheet: { options: { format: string; sheet?: string }; result: SheetAsCsv };
  image: { options: { maxBytes: number }; result: ScaledImage };
}

export interface ExtractedDocument {
  parts: DocumentPart[];
  /** How many attachments or members it has. Their text is not among the parts. */
  entries: number;
}

export type JobName = keyof ExtractJobs;
export type JobOptions<Job extends JobName> = ExtractJobs[Job]['options'];
export type JobResult<Job extends JobName> = ExtractJobs[Job]['result'];

const JOBS: { [Job in JobName]: (file: InputFile, options: JobOptions<Job>) => Promise<JobResult<Job>> } = {
  async text(file, { format }) {
    const reader = await formatByName(format).load();
    return Buffer.from(await joinParts(reader.readParts(file, {})));
  },
  async parts(file, { format, encoding }) {
    const reader = await formatByName(format).load();
    const parts: DocumentPart[] = [];
    for await (const part of reader.readParts(file, { encoding })) parts.push(part);
    return { parts, entries: (await reader.readEntries?.(file))?.length ?? 0 };
  },
  async sheet(file, options) {
    const format = formatByName(options.format);
    if (!format.hasSheets) throw new Error(`${format.name} has no sheets`);
    const [reader, { selectSheet }] = await Promise.all([format.load(), import('../table/sheets.js')]);
    return selectSheet(await reader.readSheets(file), options.sheet, file.shown);
  },
  async image(file, { maxBytes }) {
    const { scaleImage } = await import('../image/scale.js');
    return scaleImage(file.bytes, file.shown, maxBytes);
  },
};

export function runJob<Job extends JobName>(
  job: Job,
  file: InputFile,
  options: JobOptions<Job>,
): Promise<JobResult<Job>> {
  return JOBS[job](file, options);
}

function formatByName(name: string): DocumentFormat {
  return DOCUMENT_FORMATS.find((format) => format.name === name)!;
}

/** Each part under its heading. Text runs on from page to page, so only other parts follow a blank line. */
async function joinParts(parts: AsyncIterable<DocumentPart> | Iterable<DocumentPart>): Promise<string> {
  const pieces: string[] = [];
  for await (const part of parts) {
    if (pieces.length > 0) pieces.push(part.location?.unit === 'page' ? '\n' : '\n\n');
    pieces.push(headingOf(part), part.text);
  }
  return pieces.join('');
}

function headingOf({ location, hidden, warning }: DocumentPart): string {
  if (!location) return warning ? `--- ${warning} ---\n` : '';
  const total = 'total' in location ? ` of ${location.total}` : '';
  return `--- ${labelOf(location)}${total}${hidden ? ' (hidden)' : ''}${warning ? `: ${warning}` : ''} ---\n`;
}
