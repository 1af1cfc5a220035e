import { pathToFileURL } from 'node:url';
import { Pacer } from '../../../core/concurrency.js';
import type { ResourcePage } from '../../../core/entries.js';
import { ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import type { JsonObject } from '../../../core/json.js';
import type { CallContext } from '../../../core/operation.js';
import type { ResourceContents } from '../../../core/result.js';
import { quote } from '../../../core/text.js';
import { embedFile } from '../../../formats/embed.js';
import type { FileArgs } from '../../../generated/resources.js';
import { isInside } from '../../../workspace/paths.js';
import { Workspace } from '../../../workspace/workspace.js';
import { Scope } from '../listing/scope.js';
import { walk } from '../listing/walk.js';
import { watchFile } from './watch.js';

const FILES_PER_PAGE = 200;

export default async function read({ path }: FileArgs, context: CallContext): Promise<ResourceContents> {
  return embedFile(path, context);
}

export function watch({ path }: JsonObject, host: Host, changed: () => void): Promise<() => void> {
  return watchFile(async () => (await host.service(Workspace).resolve(path as string, 'read')).real, changed);
}

/** A page of the files that trees and searches show, through all the allowed folders. */
export async function list(cursor: string | undefined, host: Host, signal: AbortSignal): Promise<ResourcePage> {
  const workspace = host.service(Workspace);
  const allowed = await workspace.folders();
  const folders = allowed.filter((folder) => !allowed.some((other) => other !== folder && isInside(other, folder)));
  const [, first, after] = /^(\d+):(.*)$/s.exec(cursor || '0:') ?? [];
  if (first === undefined) throw new ToolError('invalid_arguments', `${quote(cursor)} is not a cursor of this list.`);

  const pacer = new Pacer(signal);
  const files: { uri: string; name: string; cursor: string }[] = [];
  for (let index = Number(first); index < folders.length && files.length <= FILES_PER_PAGE; index++) {
    const scope = new Scope(workspace, allowed, folders[index]!);
    const entries = await walk(scope, pacer, {
      limit: FILES_PER_PAGE + 1 - files.length,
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
    resources: files.slice(0, FILES_PER_PAGE).map(({ uri, name }) => ({ uri, name })),
    nextCursor: files.length > FILES_PER_PAGE ? files[FILES_PER_PAGE - 1]!.cursor : undefined,
  };
}
