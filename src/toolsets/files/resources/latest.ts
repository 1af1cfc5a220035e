import type { CallContext } from '../../../core/operation.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { count, formatBytes } from '../../../core/text.js';
import { withFile } from '../../../formats/source.js';
import { Lines } from '../../../formats/text/lines.js';
import { lastLines, latestFitting, pageWithin } from '../../../formats/text/text-page.js';
import type { Workspace } from '../../../workspace/workspace.js';

const NOTE_BYTES = 150;

/**
 * As many of a log's last lines as a result may hold. A log is often caught in the middle of a character, and its
 * reader can name no encoding, so bad bytes are marked and not refused.
 */
export function latestPart(file: ResolvedPath, context: CallContext, workspace: Workspace): Promise<string> {
  return withFile(file, workspace, async (source) => {
    const lines = new Lines(source, undefined, { strict: false });
    const room = context.maxBytes - NOTE_BYTES;
    const { texts, complete } = await latestFitting(lines, Infinity, room);
    // The log may lie outside the folders, so no tool is offered for the rest of a huge line.
    const text =
      texts.reverse().join('') ||
      (await lastLines(
        lines,
        1,
        pageWithin(context, room, () => 'It is the last.'),
      ));
    const notes = [
      !complete && `[The last ${count(texts.length || 1, 'line')} of ${formatBytes(source.size)}.]\n`,
      text.includes('\ufffd') && `[\ufffd stands for bytes that are not valid ${lines.encoding.name}.]\n`,
    ];
    return notes.filter(Boolean).join('') + text;
  });
}
