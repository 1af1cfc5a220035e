// The model could read a saved secret back. Masking it would pass off an altered file as the server's, or break it.
import { open } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { ToolError } from '../../../core/errors.js';
import type { Variables } from '../../../core/variables.js';
import { withGunzipped } from '../../../formats/archives/gzip.js';
import { zipMembers } from '../../../formats/archives/zip.js';
import { chunksOf, START_BYTES, type ByteSource, type Cancellable } from '../../../formats/byte-source.js';
import { containerOf } from '../../../formats/registry.js';

/** The longest form of one character of a secret: an HTML reference, such as `&#0065279;`. */
const MAX_ENCODED_LENGTH = 10;
/** An archive can hold itself. */
const MAX_DEPTH = 8;

/** Rejects if a downloaded file holds a secret, also inside gzip or ZIP, and so inside an Office document. */
export async function refuseSecrets(file: string, variables: Variables, signal: AbortSignal): Promise<void> {
  const secrets = variables.labelBySecret();
  if (secrets.size === 0) return;
  const call: Cancellable = { signal, progress() {} };
  const overlap = Math.max(...[...secrets.keys()].map(({ length }) => length)) * MAX_ENCODED_LENGTH;

  async function check(source: ByteSource, depth: number): Promise<void> {
    if (depth > MAX_DEPTH) throw notSaved(`its archives are nested more than ${MAX_DEPTH} deep, and may hide a secret`);
    const decoder = new StringDecoder();
    let text = '';
    for await (const chunk of chunksOf(source, 0, START_BYTES, call)) {
      // Without its NULs, ASCII in UTF-16 is found too.
      text = text.slice(-overlap) + decoder.write(chunk).replace(/\0+/g, '');
      const masked = variables.redact(text);
      if (masked !== text) throw holdsSecret([...secrets.values()].find((label) => masked.includes(label))!);
    }
    const checkInner = (inner: ByteSource): Promise<void> => check(inner, depth + 1);
    const container = containerOf(source.start);
    if (container === 'gzip') await withGunzipped(source, call, checkInner).catch(skipUnreadable);
    if (container !== 'zip') return;
    for (const member of (await zipMembers(source, call).catch(skipUnreadable)) ?? []) {
      await member.open(member.name, checkInner).catch(skipUnreadable);
    }
  }

  /** What is damaged or encrypted cannot be read by the model either. */
  function skipUnreadable(error: unknown): undefined {
    if (!(error instanceof ToolError) || error.code === 'denied' || signal.aborted) throw error;
  }

  const handle = await open(file);
  try {
    const read: ByteSource['read'] = async (buffer, position) =>
      buffer.subarray(0, (await handle.read(buffer, 0, buffer.length, position)).bytesRead);
    const { size } = await handle.stat();
    await check({ shown: 'the reply', size, start: await read(Buffer.alloc(START_BYTES), 0), read }, 0);
  } finally {
    await handle.close();
  }
}

function holdsSecret(label: string): ToolError {
  // `mask` has no say over an access token or an encoded login.
  const variable = /^\$\{(\w+)\}$/.exec(label)?.[1];
  return notSaved(
    `the reply holds the secret ${label}`,
    variable && `If that is no secret, the user can add "mask": { "${variable}": false } to the tool's "x-tool".`,
  );
}

function notSaved(reason: string, hint?: string): ToolError {
  return new ToolError('denied', `The request was sent. Nothing was saved, as ${reason}.`, hint);
}
