import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { MAX_MEMORY_BYTES } from './format.js';

const PAGE_BYTES = 64 * 1024;
const HEADER_BYTES = 8;
const MEMORY_SECTION = 5;
const HAS_MAXIMUM = 1;

/**
 * The bytes of a `.wasm` file in one of our `dependencies`, such as `library/dist/library.wasm`, with its memory
 * capped. Instantiate it once for each thread: a worker is replaced after a trap, or once its memory has grown large.
 */
export function readWasm(specifier: string): Buffer<ArrayBuffer> {
  return capMemory(readFileSync(createRequire(import.meta.url).resolve(specifier)), MAX_MEMORY_BYTES);
}

/** Rewrites the maximum in a module's memory section, so that the engine itself refuses to grow it further. */
export function capMemory(wasm: Buffer, maxBytes: number): Buffer<ArrayBuffer> {
  let position = HEADER_BYTES;
  const readLeb128 = (): number => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = wasm.readUInt8(position++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  while (position < wasm.length) {
    const start = position;
    const [id, size] = [readLeb128(), readLeb128()];
    const end = position + size;
    if (id === MEMORY_SECTION) {
      const [memories, flags, initial] = [readLeb128(), readLeb128(), readLeb128()];
      if (memories !== 1) break;
      const maximum = Math.min(flags & HAS_MAXIMUM ? readLeb128() : Infinity, maxBytes / PAGE_BYTES);
      const body = [memories, flags | HAS_MAXIMUM, initial, maximum].flatMap(leb128);
      return Buffer.concat([wasm.subarray(0, start), Buffer.from([id, body.length, ...body]), wasm.subarray(end)]);
    }
    position = end;
  }
  throw new Error('The WebAssembly module does not define exactly one memory.');
}

function leb128(value: number): number[] {
  return value < 128 ? [value] : [128 | (value & 127), ...leb128(value >>> 7)];
}
