import { pathToFileURL } from 'node:url';
import { Pacer } from '../../../core/concurrency.js';
import { ToolError } from '../../../core/errors.js';
import type { Caller } from '../../../core/operation.js';
import { quote } from '../../../core/text.js';
import { isInside } from '../../../workspace/paths.js';
import type { Workspace } from '../../../workspace/workspace.js';
import { Scope } from '../listing/scope.js';
import { walk } from '../listing/walk.js';

const FILES_A_PAGE = 200;

interface FilePage {
  resources: { uri: string; name: string }[];
  nextCursor?: string;
}

/** A page of the files that trees and searches show, through all the allowed folders. */
export async function listFiles(workspace: Workspace, cursor: string | undefined, caller: Caller): Promise<FilePage> {
  const allowed = await workspace.folders();
  const folders = allowed.filter((folder) => !allowed.some((other) => other !== folder && isInside(other, folder)));
  const [, first, after] = /^(\d+):(.*)$/s.exec(cursor || '0:') ?? [];
  if (first === undefined) throw new ToolError('invalid_arguments', `${quote(cursor)} is not a cursor of this list.`);

  const pacer = new Pacer(caller.signal);
  const files: { uri: string; name: string; cursor: string }[] = [];
  for (let index = Number(first); index < folders.length && files.length <= FILES_A_PAGE; index++) {
    const scope = new Scope(workspace, allowed, folders[index]!);
    const entries = await walk(scope, pacer, {
      limit: FILES_A_PAGE + 1 - files.length,
      after: index === Number(first) ? after : undefined,
      wanted: ({ kind }) => kind === 'file',
    });
    for (const { key } of entries) {
      files.push({
        uri: pathToFileURL(scope.realPath(key)).href,
        name: scope.shownPath(key),
        cursor: `${index}:${key}`,
      });
    }
  }
  return {
    resources: files.slice(0, FILES_A_PAGE).map(({ uri, name }) => ({ uri, name })),
    nextCursor: files.length > FILES_A_PAGE ? files[FILES_A_PAGE - 1]!.cursor : undefined,
  };
}
