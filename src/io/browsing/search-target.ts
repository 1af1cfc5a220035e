import { statSync } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../../core/errors.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { kindOf } from '../reading/kind.js';
import { withFile } from '../reading/source.js';
import { attempt } from '../workspace/attempt.js';
import type { Workspace } from '../workspace/workspace.js';
import type { FileSearch } from './matching-files.js';
import { openScope, Scope, type ScopeOptions } from './scope.js';

/** What a search of contents covers, given a folder or one text file. */
export async function openTarget(
  workspace: Workspace,
  target: ResolvedPath,
  options: ScopeOptions & { encoding?: string },
): Promise<Pick<FileSearch, 'scope' | 'only'>> {
  await workspace.settled(target);
  if (attempt(() => statSync(target.real).isDirectory())) return { scope: await openScope(workspace, target, options) };

  const { kind } = await withFile(target, workspace, ({ start }) => kindOf(start, target.real, options.encoding));
  if (kind !== 'text') {
    const hint = kind === 'document' ? 'read_file gives the text of a document.' : undefined;
    throw new ToolError('unsupported', `${quote(target.shown)} is not a text file, so it cannot be searched.`, hint);
  }
  const scope = new Scope(workspace, await workspace.folders(), path.dirname(target.real), { includeIgnored: true });
  return { scope, only: path.basename(target.real) };
}
