import { statSync } from 'node:fs';
import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { count, formatBytes, quote } from '../../core/text.js';
import type { ExportQueryArgs } from '../../generated/data.js';
import type { Change } from '../../workspace/changes/change.js';
import { findWritable, writeContents } from '../../workspace/changes/contents.js';
import { runChange, undoNote } from '../../workspace/changes/report.js';
import type { Tree } from '../../workspace/tree.js';
import { exportFormat, withExportFile } from './export/export-file.js';

export default async function exportQuery(args: ExportQueryArgs, context: CallContext): Promise<string> {
  const { path, overwrite, dryRun } = args;
  async function findTarget(change: Change): Promise<Tree | undefined> {
    const old = await findWritable(change, path);
    if (!old || overwrite) return old;
    throw new ToolError('conflict', `${quote(path.shown)} already exists.`, 'Set "overwrite": true to replace it.');
  }

  exportFormat(args);
  // A first look spares a long query. The lock is taken only after the query, which may read the same file.
  await runChange(context, [path], { dryRun: true }, findTarget);
  return withExportFile(args, context, async ({ file, rowCount, notes }) => {
    const { size } = statSync(file);
    const [replaced, warnings] = await runChange(context, [path], args, async (change) => {
      const old = await findTarget(change);
      await writeContents(change, path, old, { file, length: size });
      return old !== undefined;
    });
    const what = `${args.chart ? 'a chart of ' : ''}${count(rowCount, 'row')}`;
    const summary = `${dryRun ? 'Would write' : 'Wrote'} ${what} to ${path.shown} (${formatBytes(size)})`;
    return [`${summary}${replaced ? `, replacing what was there.${undoNote(args)}` : '.'}${warnings}`, ...notes].join(
      ' ',
    );
  });
}
