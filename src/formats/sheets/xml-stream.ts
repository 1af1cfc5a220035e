import { pipeline, type Readable } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import { Parser } from 'saxen';
import yauzl from 'yauzl';
import { ToolError } from '../../core/errors.js';
import { formatBytes, quote } from '../../core/text.js';
import type { InputFile } from '../format.js';
import { decodeEntities, localName } from '../office/xml.js';
import { decoderFor, encodingOf, type Decode } from '../text/decode.js';

/** A workbook's XML is several times the size of its text, and is never held whole, so it has a limit of its own. */
const MAX_STREAMED_BYTES = 512 * 1024 * 1024;
const CHUNK_BYTES = 96 * 1024;
const DEFLATE = 8;

/** The ZIP archive of a workbook, whose large parts are read in chunks. */
export class StreamedParts {
  readonly #zip: yauzl.ZipFile;
  readonly #shown: string;
  readonly #entries = new Map<string, yauzl.Entry>();
  readonly #counted = new Set<yauzl.Entry>();
  #unpacked = 0;

  private constructor(zip: yauzl.ZipFile, shown: string) {
    this.#zip = zip;
    this.#shown = shown;
  }

  static async open({ bytes, shown }: InputFile): Promise<StreamedParts> {
    const parts = new StreamedParts(await yauzl.fromBufferPromise(bytes), shown);
    for await (const entry of parts.#zip.eachEntry()) parts.#entries.set(entry.fileName.toLowerCase(), entry);
    return parts;
  }

  has(part: string): boolean {
    return this.#entries.has(part.toLowerCase());
  }

  async *text(part: string): AsyncGenerator<string> {
    const entry = this.#entries.get(part.toLowerCase());
    if (!entry) throw new Error(`its part ${part} is missing`);
    if (!this.#counted.has(entry)) this.#unpacked += entry.uncompressedSize;
    this.#counted.add(entry);
    if (this.#unpacked > MAX_STREAMED_BYTES) {
      throw new ToolError(
        'too_large',
        `${quote(this.#shown)} unpacks to more than ${formatBytes(MAX_STREAMED_BYTES)}, the limit for a workbook.`,
        'Saved as CSV, it can be read at any size.',
      );
    }
    let [checksum, size] = [0, 0];
    let decode: Decode | undefined;
    for await (let chunk of (await this.#unpack(entry)) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > entry.uncompressedSize) throw new Error(`its part ${part} has too many bytes`);
      checksum = crc32(chunk, checksum);
      if (!decode) {
        const encoding = encodingOf(chunk);
        decode = decoderFor(encoding, () => quote(`${this.#shown}/${part}`));
        chunk = chunk.subarray(encoding.bomBytes);
      }
      yield decode(chunk, true);
    }
    if (checksum !== entry.crc32) throw new Error(`its part ${part} fails its checksum`);
  }

  /** yauzl would inflate 16 KB at a time, each with a round trip to another thread. */
  async #unpack(entry: yauzl.Entry): Promise<Readable> {
    if (entry.compressionMethod !== DEFLATE || entry.isEncrypted()) return this.#zip.openReadStreamPromise(entry);
    const packed = await this.#zip.openReadStreamPromise(entry, { decodeFileData: false });
    // An error reaches whoever reads the result.
    return pipeline(packed, createInflateRaw({ chunkSize: CHUNK_BYTES }), () => {});
  }
}

/** By their full names, and with their entities still encoded: pass free text through `decodeEntities`. */
export type RawAttributes = Record<string, string | undefined>;

/** Element names come without their prefix. */
export interface StreamListener {
  open: (name: string, attributes: () => RawAttributes) => void;
  close?: (name: string) => void;
  text?: (text: string) => void;
}

interface ChunkedParser {
  write(xml: string): void;
  end(): void;
}

/** A parser to write chunks to. Unlike `walkXml` it does not search the attributes, which is slow over a million cells. */
export function xmlParser({ open, close = () => {}, text = () => {} }: StreamListener): ChunkedParser {
  return new Parser()
    .on('openTag', (tag, attributes) => open(localName(tag), attributes))
    .on('closeTag', (tag) => close(localName(tag)))
    .on('text', (value) => text(decodeEntities(value)))
    .on('cdata', text) as Parser & ChunkedParser;
}

export async function parseXml(chunks: AsyncIterable<string>, listener: StreamListener): Promise<void> {
  const parser = xmlParser(listener);
  for await (const chunk of chunks) parser.write(chunk);
  parser.end();
}
