const MAX_SPARES = 3;
const ROOM_TO_GROW = 64 * 1024;

/**
 * Memory for one edit after another. A fresh megabyte costs more in page faults and collections than the edit does.
 * Spares are held weakly, so an idle server lets go of them.
 */
export class SpareBuffers {
  readonly #lent = new WeakSet<ArrayBufferLike>();
  #spares: WeakRef<ArrayBufferLike>[] = [];

  /** It holds whatever was there before, so fill all of it. */
  take(size: number): Buffer {
    const index = this.#spares.findIndex((spare) => (spare.deref()?.byteLength ?? -1) >= size);
    const spare = index === -1 ? undefined : this.#spares.splice(index, 1)[0]?.deref();
    const memory = spare ?? Buffer.allocUnsafeSlow(size + ROOM_TO_GROW).buffer;
    this.#lent.add(memory);
    return Buffer.from(memory, 0, size);
  }

  /** A buffer from here, or another in its place, with room for `size` bytes. The first `kept` stay as they are. */
  grow(buffer: Buffer, size: number, kept: number): Buffer {
    if (size <= buffer.length) return buffer;
    if (size <= buffer.buffer.byteLength) return Buffer.from(buffer.buffer);
    const larger = this.take(Math.ceil(1.5 * size));
    buffer.copy(larger, 0, 0, kept);
    return larger;
  }

  /** Nothing may use the buffer afterwards. One that was not taken from here is ignored. */
  giveBack({ buffer }: Buffer): void {
    if (this.#lent.delete(buffer)) this.#spares = [new WeakRef(buffer), ...this.#spares].slice(0, MAX_SPARES);
  }
}
