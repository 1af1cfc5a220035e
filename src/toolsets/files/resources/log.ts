import path from 'node:path';
import { ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import type { JsonObject } from '../../../core/json.js';
import type { CallContext } from '../../../core/operation.js';
import { ResolvedPath } from '../../../core/paths.js';
import type { ResourceContents } from '../../../core/result.js';
import { count, formatBytes, quote } from '../../../core/text.js';
import { withFile } from '../../../formats/byte-source.js';
import { LineReader } from '../../../formats/text/line-reader.js';
import { lastLines, lastLinesWithin, pageBudget } from '../../../formats/text/paging.js';
import type { LogArgs } from '../../../generated/resources.js';
import { realPath } from '../../../workspace/paths.js';
import { Workspace } from '../../../workspace/workspace.js';
import { watchFile } from './watch.js';

/** The end of the `--log-file`, which may lie outside the fence. */
export default async function read(_: LogArgs, context: CallContext): Promise<ResourceContents> {
  const { host } = context;
  const file = new ResolvedPath(await locateLog(host), host.settings.logFile!.named, 'read');
  return { uri: 'log://app', mimeType: 'text/plain', text: await latestPart(file, context, host.service(Workspace)) };
}

export function watch(_: JsonObject, host: Host, changed: () => void): Promise<() => void> {
  return watchFile(() => locateLog(host), changed);
}

/** Log rotation may repoint a link to a file in the same folder. The user did not offer a file anywhere else. */
async function locateLog(host: Host): Promise<string> {
  const log = host.settings.logFile!;
  const workspace = host.service(Workspace);
  const real = realPath(log.named) ?? log.named;
  if (real === log.real) return real;
  await workspace.folders();
  if (path.dirname(real) === path.dirname(log.real) && !workspace.isHidden(real)) return real;
  throw new ToolError('denied', `${quote(log.named)} now leads to another place than when Pegboard started.`);
}

const NOTE_BYTES = 150;

/**
 * As many of a log's last lines as a result may hold. A log is often caught in the middle of a character, and its
 * reader can name no encoding, so bad bytes are marked and not refused.
 */
function latestPart(file: ResolvedPath, context: CallContext, workspace: Workspace): Promise<string> {
  return withFile(file, workspace, async (source) => {
    const lines = new LineReader(source, undefined, { strict: false });
    const room = context.maxBytes - NOTE_BYTES;
    const { texts, complete } = await lastLinesWithin(lines, Infinity, room);
    // The log may lie outside the folders, so no tool is offered for the rest of a huge line.
    const text =
      texts.reverse().join('') ||
      (await lastLines(
        lines,
        1,
        pageBudget(context, room, () => 'It is the last.'),
      ));
    const notes = [
      !complete && `[The last ${count(texts.length || 1, 'line')} of ${formatBytes(source.size)}.]\n`,
      text.includes('\ufffd') && `[\ufffd stands for bytes that are not valid ${lines.encoding.name}.]\n`,
    ];
    return notes.filter(Boolean).join('') + text;
  });
}
