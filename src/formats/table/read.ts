import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { quote } from '../../core/text.js';
import type { ByteSource, Cancellable } from '../byte-source.js';
import { describeBinary } from '../describe.js';
import { detectFormat, DOCUMENT_FORMATS } from '../registry.js';
import { CsvSource, isGzip } from './csv.js';
import { scanTable } from './scan.js';
import type { Table, TableOptions } from './table.js';

/** The table in delimited text, gzipped or not, or in one sheet of a workbook. */
export async function readTable(
  source: ByteSource,
  options: TableOptions,
  call: Cancellable,
  host: Host,
): Promise<Table> {
  const found = detectFormat(source.start, source.shown, options.encoding);
  if (isGzip(source) || found.kind === 'text')
    return scanTable(new CsvSource(source, options.encoding, call), options.headerRow, call.signal);
  if (found.kind !== 'document' || !found.format.hasSheets) {
    const what = found.kind === 'binary' ? await describeBinary(source) : `${quote(source.shown)} is for read_file.`;
    throw new ToolError('unsupported', `Only ${tableFormatNames()} files can be analyzed. ${what}`);
  }
  const { extract } = await import('../extract/extractor.js');
  const { batches, notes } = await extract(
    host,
    source,
    'sheet',
    { format: found.format.name, sheet: options.sheet },
    call,
  );
  return scanTable({ batches: () => batches, notes }, options.headerRow, call.signal);
}

function tableFormatNames(): string {
  const names = ['CSV', 'TSV', ...DOCUMENT_FORMATS.filter(({ hasSheets }) => hasSheets).map(({ name }) => name)];
  return `${names.slice(0, -1).join(', ')} and ${names.at(-1)}`;
}
