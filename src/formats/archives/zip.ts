import { isUtf8 } from 'node:buffer';
import { crc32, createInflateRaw } from 'node:zlib';
import yauzl from 'yauzl';
import { Pacer } from '../../core/concurrency.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { count, quote } from '../../core/text.js';
import { bytesBetween, measure, type ByteSource, type Cancellable } from '../byte-source.js';
import { corruptError, encryptedError } from '../format.js';
import type { Member } from './members.js';
import { CHUNK_BYTES, chunksBetween, decompress } from './gzip.js';
import { withStreamedSource } from './streamed-source.js';

/** The directory is held in memory. */
const MAX_ENTRIES = 200_000;
const [STORED, DEFLATED] = [0, 8];

/** The files in a ZIP archive of any size. Only its directory is read, and each file as it is opened. */
export async function zipMembers(source: ByteSource, call: Cancellable): Promise<Member[]> {
  const corrupt = (error: unknown): never => {
    throw error instanceof ToolError || (error as NodeJS.ErrnoException).syscall
      ? error
      : corruptError(source.shown, messageOf(error));
  };
  // With `decodeStrings`, yauzl would refuse the whole archive over one name such as `../a`.
  const options = { decodeStrings: false, autoClose: false };
  const size = await measure(source);
  const zip = await yauzl.fromRandomAccessReaderPromise(new BlockReader(source), size, options).catch(corrupt);
  if (zip.entryCount > MAX_ENTRIES) {
    const entries = count(zip.entryCount, 'entry', 'entries');
    throw new ToolError(
      'too_large',
      `${quote(source.shown)} has ${entries}, over the limit of ${count(MAX_ENTRIES, 'entry', 'entries')}.`,
    );
  }

  async function* contentsOf(entry: EntryRecord, shown: string): AsyncGenerator<Buffer> {
    if (entry.encrypted) throw encryptedError(shown);
    if (entry.compressionMethod !== STORED && entry.compressionMethod !== DEFLATED) {
      const problem = `${quote(shown)} is packed with ZIP method ${entry.compressionMethod}, and only Deflate is read.`;
      throw new ToolError('unsupported', problem, 'The user must unpack it.');
    }
    const { fileDataStart } = await zip
      .readLocalFileHeaderPromise(entry as unknown as yauzl.Entry, { minimal: true })
      .catch(corrupt);
    const packed = chunksBetween(source, fileDataStart, fileDataStart + entry.compressedSize);
    const isStored = entry.compressionMethod === STORED;
    let [checksum, length] = [0, 0];
    for await (const chunk of isStored
      ? packed
      : decompress(packed, createInflateRaw({ chunkSize: CHUNK_BYTES }), shown)) {
      if ((length += chunk.length) > entry.uncompressedSize) break;
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
    if (length !== entry.uncompressedSize) throw corruptError(shown, 'its size is not the one that the archive gives');
    if (checksum !== entry.crc32) throw corruptError(shown, 'it fails its checksum');
  }

  const members: Member[] = [];
  const pacer = new Pacer(call.signal);
  try {
    for await (const full of zip.eachEntry()) {
      if (pacer.isDue) await pacer.pause();
      const [name, entry] = [nameOf(full), recordOf(full)];
      if (name.endsWith('/')) continue;
      const { uncompressedSize: size, encrypted } = entry;
      members.push({
        name,
        size,
        encrypted,
        open: (shown, use) => withStreamedSource({ open: () => contentsOf(entry, shown), shown, size }, call, use),
      });
    }
  } catch (error) {
    corrupt(error);
  }
  return members;
}

type EntryRecord = { encrypted: boolean } & Pick<
  yauzl.Entry,
  'compressionMethod' | 'compressedSize' | 'uncompressedSize' | 'crc32' | 'relativeOffsetOfLocalHeader'
>;

/** Only what opening it takes, as yauzl's own object has over a kilobyte. */
function recordOf(entry: yauzl.Entry): EntryRecord {
  const { compressionMethod, compressedSize, uncompressedSize, crc32, relativeOffsetOfLocalHeader } = entry;
  const encrypted = entry.isEncrypted();
  return { encrypted, compressionMethod, compressedSize, uncompressedSize, crc32, relativeOffsetOfLocalHeader };
}

/** macOS and Linux write UTF-8 without setting the flag that says so. */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: yauzl.Entry): string {
  const UTF8_FLAG = 0x800;
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
}

/** yauzl makes two small reads for each entry of the directory, which are served from one block. */
class BlockReader extends yauzl.RandomAccessReader {
  readonly #source: ByteSource;
  #block: Buffer = Buffer.alloc(0);
  #blockStart = 0;

  constructor(source: ByteSource) {
    super();
    this.#source = source;
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null, bytesRead?: number) => void,
  ): void {
    this.#bytesAt(position, length).then((bytes) => done(null, bytes.copy(buffer, offset)), done);
  }

  async #bytesAt(position: number, length: number): Promise<Buffer> {
    if (position < this.#blockStart || position + length > this.#blockStart + this.#block.length) {
      this.#block = await bytesBetween(this.#source, position, position + Math.max(length, CHUNK_BYTES));
      this.#blockStart = position;
    }
    return this.#block.subarray(position - this.#blockStart, position - this.#blockStart + length);
  }
}
