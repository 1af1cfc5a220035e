import { Pacer } from '../../core/concurrency.js';
import type { CallContext } from '../../core/operation.js';
import type { DirectoryTreeArgs } from '../../generated/files.js';
import { Workspace } from '../../workspace/workspace.js';
import { parentKey, type FolderEntry } from './listing/folder.js';
import { displayPath, entryLine, entryName, omissions, pageText } from './listing/output.js';
import { openScope } from './listing/scope.js';
import { walk } from './listing/walk.js';

/** Reserved for the notes under a tree. */
const NOTE_BYTES = 500;

export default async function directoryTree(
  { path, depth, limit, cursor, ...options }: DirectoryTreeArgs,
  context: CallContext,
): Promise<string> {
  const scope = await openScope(context.host.service(Workspace), path, options);
  const pacer = new Pacer(context.signal);
  const walkTo = (depth: number): Promise<FolderEntry[]> =>
    walk(scope, pacer, { depth, limit: limit + 1, after: cursor });

  let levels = depth ?? 1;
  let entries = await walkTo(levels);
  const hasUnopened = (): boolean => entries.some(({ kind, key }) => kind === 'folder' && levelOf(key) === levels);
  // With no depth given, deepen while the whole tree fits: an overview beats the start of the first deep folder.
  while (depth === undefined && cursor === undefined && entries.length <= limit && hasUnopened()) {
    const deeper = await walkTo(levels + 1);
    if (deeper.length > limit || Buffer.byteLength(linesOf(deeper).join('\n')) > context.maxBytes - NOTE_BYTES) break;
    [levels, entries] = [levels + 1, deeper];
  }

  const notes = omissions(scope);
  if (hasUnopened()) notes.unshift(`Folders at depth ${levels} are not opened: give one as path, or a greater depth.`);
  const lines = linesOf(entries.slice(0, limit));
  const cursorAfter = (index: number): string => entries[index]!.key;
  return pageText({ lines, none: 'No entries.', more: entries.length > limit, cursorAfter, notes }, context);
}

function levelOf(key: string): number {
  return parentKey(key).split('/').length;
}

/** A page that begins inside a folder first lists that folder's ancestors, so that the indentation makes sense. */
function linesOf(entries: FolderEntry[]): string[] {
  const indent = (level: number): string => '  '.repeat(level);
  const ancestors = (key: string): string[] =>
    key
      .split('/')
      .slice(0, levelOf(key) - 1)
      .map((name, level) => `${indent(level)}${displayPath(`${name}/`)}\n`);
  return entries.map((entry, index) => {
    const line = indent(levelOf(entry.key) - 1) + entryLine(entryName(entry), entry);
    return index === 0 ? ancestors(entry.key).join('') + line : line;
  });
}
