import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { quote } from '../../core/text.js';
import type { ByteSource, Cancellable } from '../byte-source.js';
import { describeBinary } from '../describe.js';
import { detectFormat, DOCUMENT_FORMATS, formatByName } from '../registry.js';
import { CsvSource } from './csv.js';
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
  const container = found.kind === 'binary' ? found.container : undefined;
  if (found.kind === 'text' || container === 'gzip')
    return scanTable(new CsvSource(source, options.encoding, call), options, call.signal);
  const { extract } = await import('../extract/extractor.js');
  let format = found.kind === 'document' ? found.format : undefined;
  // A workbook may have any name, even one that ends in `.csv`.
  if (container === 'zip' || container === 'compound') {
    const name = await extract(host, source, 'identify', {}, call);
    if (name) format = formatByName(name);
  }
  if (!format?.hasSheets) {
    const what =
      found.kind === 'binary' && !format ? await describeBinary(source) : `${quote(source.shown)} is for read_file.`;
    throw new ToolError('unsupported', `Only ${tableFormatNames()} files can be analyzed. ${what}`);
  }
  const { batches, notes } = await extract(host, source, 'sheet', { format: format.name, sheet: options.sheet }, call);
  return scanTable({ batches: () => batches, notes }, options, call.signal);
}

function tableFormatNames(): string {
  const names = ['CSV', 'TSV', ...DOCUMENT_FORMATS.filter(({ hasSheets }) => hasSheets).map(({ name }) => name)];
  return `${names.slice(0, -1).join(', ')} and ${names.at(-1)}`;
}
