import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { Workspace } from '../../workspace/workspace.js';
import { sourceInMemory, withFile, type ByteSource, type Cancellable } from '../byte-source.js';
import { describeBinary } from '../contents.js';
import { detectFormat } from '../registry.js';
import { PLAIN_CSV, rowsOf, type Dialect } from './csv.js';
import { Table, type TableSummary } from './summarizer.js';

export interface TableOptions {
  encoding?: string;
  sheet?: string;
  headerRow?: number;
}

/** The figures of the table in a delimited text file, or in one sheet of a workbook. */
export function analyzeTable(
  file: ResolvedPath,
  options: TableOptions,
  call: Cancellable,
  host: Host,
): Promise<TableSummary> {
  return withFile(file, host.service(Workspace), async (source) => {
    const found = detectFormat(source.start, file.real, options.encoding);
    if (found.kind === 'text') return summarize(source, options, call);
    if (found.kind !== 'document' || found.format !== 'xlsx') {
      const what = found.kind === 'binary' ? await describeBinary(source) : `${quote(file.shown)} is for read_file.`;
      throw new ToolError('unsupported', `Only CSV, TSV and XLSX files can be analyzed. ${what}`);
    }
    const { extract } = await import('../extract/extractor.js');
    const { csv, name, names } = await extract(host, source, { job: 'sheet', sheet: options.sheet }, call);
    const summary = await summarize(sourceInMemory(csv, file.shown), { headerRow: options.headerRow }, call, PLAIN_CSV);
    const others = names.filter((other) => other !== name).map(quote);
    if (others.length > 0)
      summary.notes.push(`This is the sheet ${quote(name)}. "sheet" can name another: ${others.join(', ')}.`);
    return summary;
  });
}

/** A `known` dialect is that of a sheet's text, whose numbers we spelled ourselves. */
async function summarize(
  source: ByteSource,
  { encoding, headerRow }: TableOptions,
  call: Cancellable,
  known?: Dialect,
): Promise<TableSummary> {
  const table = new Table(headerRow, new Pacer(call.signal));
  let delimiter = '';
  for await (const { rows, dialect } of rowsOf(source, { encoding, dialect: known }, call)) {
    await table.add(rows);
    delimiter = dialect.delimiter;
  }
  // Spreadsheets separate with semicolons where the comma is taken for decimals.
  return table.summary({ decimals: known ? 0 : undefined, likelyDecimals: delimiter.startsWith(';') ? 1 : 0 });
}
