import { createWriteStream, openSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ToolError } from '../../../core/errors.js';
import { limits } from '../../../core/limits.js';
import type { ResolvedPath } from '../../../core/paths.js';
import { formatBytes } from '../../../core/text.js';
import type { Download, HttpResponse } from '../../../system/http/client.js';
import { findWritable, writeContents } from '../../../workspace/changes/contents.js';
import { runChange, undoNote } from '../../../workspace/changes/report.js';
import { fileError } from '../../../workspace/file-error.js';
import type { RunningCall } from '../binding.js';
import { refuseSecrets } from './saved-secrets.js';

const MAX_DOWNLOAD_BYTES = 4 * 1024 ** 3;

interface Request {
  send: (download: Download) => Promise<HttpResponse>;
  /** Throws if the reply says that it failed. */
  check?: (response: HttpResponse) => Promise<void>;
}

/**
 * Saves a reply as one change to the workspace. The target is checked before the request is sent, and is touched only
 * once the whole of a successful reply has arrived. Without a `report`, nothing was saved.
 */
export async function saveReply(
  target: ResolvedPath,
  { send, check }: Request,
  call: RunningCall,
): Promise<{ response: HttpResponse; report?: string }> {
  const { context } = call;
  const [{ response, report }, warnings] = await runChange(context, [target], {}, async (change) => {
    const old = await findWritable(change, target);
    if (old) change.checkSaving(target, old);
    else change.makeFolder(path.dirname(target.real));
    // `writeContents` stages its copy at the other temporary path.
    const file = change.tempPath(target, 'old');
    let length: number | undefined;

    const response = await send(async (chunks, expected) => {
      let bytes = 0;
      async function* counted(): AsyncGenerator<Buffer> {
        for await (const chunk of chunks) {
          if (Math.max((bytes += chunk.length), expected ?? 0) > MAX_DOWNLOAD_BYTES) {
            throw new ToolError(
              'too_large',
              `The reply is over the limit of ${formatBytes(MAX_DOWNLOAD_BYTES)} for a download.`,
            );
          }
          context.progress(bytes, expected);
          yield chunk;
        }
      }
      try {
        // Opened at once, or it could appear after a quick failure has been cleaned up.
        await pipeline(counted, createWriteStream(file, { fd: openSync(file, 'wx', 0o600) }));
      } catch (error) {
        throw fileError(error, target, change.fence);
      }
      length = bytes;
    });
    if (length === undefined) {
      change.removeMadeFolders();
      return { response };
    }
    if (check && length <= limits.outputBytes) await check({ ...response, body: await readFile(file) });
    await refuseSecrets(file, target.shown, call);
    await writeContents(change, target, old, { file, length });
    const type = response.headers['content-type'];
    const saved = `Saved ${formatBytes(length)}${type ? ` of ${type}` : ''} to ${target.shown}`;
    return { response, report: old ? `${saved}, replacing what was there.${undoNote({})}` : `${saved}.` };
  });
  return { response, report: report && report + warnings };
}
