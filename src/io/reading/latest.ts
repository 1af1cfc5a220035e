import type { CallContext } from '../../core/operation.js';
import type { ResolvedPath } from '../../core/paths.js';
import { count, formatBytes } from '../../core/text.js';
import type { Workspace } from '../workspace/workspace.js';
import { Lines } from './lines.js';
import { withFile } from './source.js';
import { lastLines, latestFitting, pageWithin } from './text-page.js';

const NOTE_BYTES = 100;

/** As many of a log's last lines as a result may hold. The log may lie outside the folders, so no tool is offered. */
export function latestPart(file: ResolvedPath, context: CallContext, workspace: Workspace): Promise<string> {
  return withFile(file, workspace, async (source) => {
    const lines = new Lines(source);
    const { texts, complete } = await latestFitting(lines, Infinity, context.maxBytes - NOTE_BYTES);
    if (complete) return texts.reverse().join('');
    if (texts.length === 0)
      return lastLines(
        lines,
        1,
        pageWithin(context, context.maxBytes, () => 'It is the last.'),
      );
    return `[The last ${count(texts.length, 'line')} of ${formatBytes(source.size)}.]\n${texts.reverse().join('')}`;
  });
}
