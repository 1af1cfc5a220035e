import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { Workspace } from '../../workspace/workspace.js';
import { sourceInMemory, withFile, type ByteSource, type Cancellable } from '../byte-source.js';
import { describeBinary } from '../describe.js';
import { detectFormat, DOCUMENT_FORMATS } from '../registry.js';
import { PLAIN_CSV, readCsv, type CsvDialect } from './csv.js';
import { TableSummarizer, type TableSummary } from './summarizer.js';

interface TableOptions {
  encoding?: string;
  sheet?: string;
  headerRow?: number;
}

/** The statistics of the table in a delimited text file, or in one sheet of a workbook. */
export function analyzeTable(
  file: ResolvedPath,
  options: TableOptions,
  call: Cancellable,
  host: Host,
): Promise<TableSummary> {
  return withFile(file, host.service(Workspace), async (source) => {
    const found = detectFormat(source.start, file.real, options.encoding);
    if (found.kind === 'text') return summarize(source, options, call);
    if (found.kind !== 'document' || !found.format.hasSheets) {
      const what = found.kind === 'binary' ? await describeBinary(source) : `${quote(file.shown)} is for read_file.`;
      throw new ToolError('unsupported', `Only ${tableFormatNames()} files can be analyzed. ${what}`);
    }
    const { extract } = await import('../extract/extractor.js');
    const wanted = { format: found.format.name, sheet: options.sheet };
    const { csv, name, names } = await extract(host, source, 'sheet', wanted, call);
    const summary = await summarize(sourceInMemory(csv, file.shown), { headerRow: options.headerRow }, call, PLAIN_CSV);
    const others = names.filter((other) => other !== name).map(quote);
    if (others.length > 0)
      summary.notes.push(`This is the sheet ${quote(name)}. "sheet" can name another: ${others.join(', ')}.`);
    return summary;
  });
}

function tableFormatNames(): string {
  const names = ['CSV', 'TSV', ...DOCUMENT_FORMATS.filter(({ hasSheets }) => hasSheets).map(({ name }) => name)];
  return `${names.slice(0, -1).join(', ')} and ${names.at(-1)}`;
}

/** A `known` dialect is that of a sheet converted to CSV, whose numbers always have a decimal point. */
async function summarize(
  source: ByteSource,
  { encoding, headerRow }: TableOptions,
  call: Cancellable,
  known?: CsvDialect,
): Promise<TableSummary> {
  const table = new TableSummarizer(headerRow, new Pacer(call.signal));
  let delimiter = '';
  for await (const { rows, dialect } of readCsv(source, { encoding, dialect: known }, call)) {
    await table.add(rows);
    delimiter = dialect.delimiter;
  }
  // Spreadsheets separate with semicolons where the comma is taken for decimals.
  return table.summary({ decimals: known ? 0 : undefined, likelyDecimals: delimiter.startsWith(';') ? 1 : 0 });
}
