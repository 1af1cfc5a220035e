// The model could read a saved secret back. Masking it would pass off an altered file as the server's, or break it.
import { open } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { ToolError } from '../../../core/errors.js';
import { withGunzipped } from '../../../formats/archives/gzip.js';
import { zipMembers } from '../../../formats/archives/zip.js';
import { chunksOf, START_BYTES, type ByteSource, type Cancellable } from '../../../formats/byte-source.js';
import { extractParts } from '../../../formats/extract/extractor.js';
import { containerOf, detectFormat, formatToExtract } from '../../../formats/registry.js';
import type { RunningCall } from '../binding.js';

/** The longest form of one character of a secret: an HTML reference, such as `&#0065279;`. */
const MAX_ENCODED_LENGTH = 10;
/** An archive can hold itself. */
const MAX_DEPTH = 8;

/** Rejects if a download, to be saved as `name`, holds a secret: in its bytes, inside gzip or ZIP, or in a document's text. */
export async function refuseSecrets(file: string, name: string, { variables, context }: RunningCall): Promise<void> {
  const { host, signal } = context;
  const secrets = variables.labelBySecret();
  if (secrets.size === 0) return;
  const call: Cancellable = { signal, progress() {} };
  const overlap = Math.max(...[...secrets.keys()].map(({ length }) => length)) * MAX_ENCODED_LENGTH;

  function checkText(text: string): void {
    const masked = variables.redact(text);
    if (masked !== text) throw holdsSecret([...secrets.values()].find((label) => masked.includes(label))!);
  }

  async function check(source: ByteSource, depth: number): Promise<void> {
    if (depth > MAX_DEPTH) throw notSaved(`its archives are nested more than ${MAX_DEPTH} deep, and may hide a secret`);
    const decoder = new StringDecoder();
    let text = '';
    for await (const chunk of chunksOf(source, 0, START_BYTES, call)) {
      // Without its NULs, ASCII in UTF-16 is found too.
      text = text.slice(-overlap) + decoder.write(chunk).replace(/\0+/g, '');
      checkText(text);
    }
    await checkContents(source, (inner) => check(inner, depth + 1)).catch(skipUnreadable);
  }

  async function checkContents(source: ByteSource, checkInner: (inner: ByteSource) => Promise<void>): Promise<void> {
    const container = containerOf(source.start);
    const format = formatToExtract(detectFormat(source.start, source.shown));
    if (container === 'gzip') {
      await withGunzipped(source, call, checkInner);
    } else if (container === 'zip') {
      // Office documents too, whose members are read far sooner than their text.
      for (const member of await zipMembers(source, call))
        await member.open(member.name, checkInner).catch(skipUnreadable);
    } else if (format) {
      for (const part of (await extractParts(host, source, format, call)).parts) checkText(part.text);
    }
  }

  /** What is damaged, encrypted or too large cannot be read by the model either. */
  function skipUnreadable(error: unknown): void {
    if (!(error instanceof ToolError) || error.code === 'denied' || signal.aborted) throw error;
  }

  const handle = await open(file);
  try {
    const read: ByteSource['read'] = async (buffer, position) =>
      buffer.subarray(0, (await handle.read(buffer, 0, buffer.length, position)).bytesRead);
    const { size } = await handle.stat();
    await check({ shown: name, size, start: await read(Buffer.alloc(START_BYTES), 0), read }, 0);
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
