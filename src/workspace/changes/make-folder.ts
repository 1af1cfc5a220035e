import { lstatSync } from 'node:fs';
import { ToolError } from '../../core/errors.js';
import type { ResolvedPath } from '../../core/paths.js';
import { quote } from '../../core/text.js';
import { typeOf } from '../open.js';
import type { Change } from './change.js';

/** Returns whether the folder is new. */
export function makeFolder(change: Change, target: ResolvedPath): boolean {
  const stats = lstatSync(target.real, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return false;
  if (stats) throw new ToolError('conflict', `${quote(target.shown)} already exists, and is a ${typeOf(stats)}.`);
  change.makeFolder(target.real);
  return true;
}
