import { statSync } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { quote } from '../../../core/text.js';
import { withFile } from '../../../formats/byte-source.js';
import { detectFormat, SNIFF_BYTES, type DetectedFormat } from '../../../formats/registry.js';
import type { Workspace } from '../../../workspace/workspace.js';
import { openScope, Scope, type ScopeOptions } from '../listing/scope.js';
import type { SearchQuery } from './ripgrep.js';

export interface FileSearch {
  host: Host;
  scope: Scope;
  query: SearchQuery;
  signal: AbortSignal;
  /** The key of the one file to search, in place of the scope's whole folder. */
  only?: string;
  glob?: string;
  excludePatterns?: string[];
}

/** Long enough not to be a field's padding in a binary header. */
const NUL_BLOCKS = /\0{16,}|\0+$/g;
/** The control characters that text lacks: those below Escape, but for Backspace to Carriage Return. */
const BINARY_BYTE = /(?![\b-\r])[\0-\cZ]/;

/** As `kindOf`, but text stays text around a block of NULs, such as a crash leaves in a log. */
export function kindToSearch(start: Buffer, name: string, encoding?: string): DetectedFormat['kind'] {
  const { kind } = detectFormat(start, name, encoding);
  if (kind !== 'binary') return kind;
  const rest = start.toString('latin1', 0, SNIFF_BYTES).replace(NUL_BLOCKS, '');
  return rest.includes('\n') && !BINARY_BYTE.test(rest) ? 'text' : 'binary';
}

/** What a search of contents covers, given a folder or one text file. */
export async function openTarget(
  workspace: Workspace,
  target: ResolvedPath,
  options: ScopeOptions & { encoding?: string },
): Promise<Pick<FileSearch, 'scope' | 'only'>> {
  await workspace.settled(target);
  if (attempt(() => statSync(target.real).isDirectory())) return { scope: await openScope(workspace, target, options) };

  const kind = await withFile(target, workspace, ({ start }) => kindToSearch(start, target.real, options.encoding));
  if (kind !== 'text') {
    const hint = kind === 'document' ? 'read_file gives the text of a document.' : undefined;
    throw new ToolError('unsupported', `${quote(target.shown)} is not a text file, so it cannot be searched.`, hint);
  }
  const scope = new Scope(workspace, await workspace.folders(), path.dirname(target.real), { includeIgnored: true });
  return { scope, only: path.basename(target.real) };
}
