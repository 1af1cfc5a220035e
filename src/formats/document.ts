import { LRUCache } from 'lru-cache';
import type { Stats } from 'node:fs';
import type { Host } from '../core/host.js';
import { limits } from '../core/limits.js';
import { sourceInMemory, type ByteSource, type Cancellable } from './byte-source.js';
import { extract } from './extract/extractor.js';
import type { DocumentFormat } from './registry.js';

/** So that reading a long document part by part extracts it once. */
class RecentTexts extends LRUCache<string, Buffer> {
  constructor() {
    const sizeCalculation = (text: Buffer): number => text.length + 1;
    super({ max: 16, maxSize: limits.wholeFileBytes, sizeCalculation, ttl: 300_000, ttlAutopurge: true });
  }
}

/** A document's text, in UTF-8. */
export async function documentText(
  host: Host,
  source: ByteSource,
  stats: Stats,
  format: DocumentFormat,
  call: Cancellable,
): Promise<ByteSource> {
  const recent = host.service(RecentTexts);
  const key = [source.shown, stats.dev, stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
  const text = recent.get(key) ?? (await extract(host, source, { job: format }, call));
  recent.set(key, text);
  return sourceInMemory(text, source.shown);
}
