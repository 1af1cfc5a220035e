import { LRUCache } from 'lru-cache';
import type { Stats } from 'node:fs';
import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { limits } from '../../core/limits.js';
import { formatBytes, quote } from '../../core/text.js';
import { entryFile } from '../../system/install.js';
import { MemoryLimitError, ThreadPool } from '../../system/thread-pool.js';
import { sourceInMemory, type ByteSource, type Cancellable } from '../byte-source.js';
import { MAX_MEMORY_BYTES, memoryLimitError, type DocumentFormat } from '../format.js';
import type { ExtractRequest, Progress } from './extract.entry.js';
import type { ExtractedDocument, JobName, JobOptions, JobResult } from './jobs.js';

class ExtractorPool extends ThreadPool<ExtractRequest, unknown, Progress> {
  constructor() {
    super({ file: entryFile('extract'), maxMemoryBytes: MAX_MEMORY_BYTES, idleSeconds: 30 });
  }
}

/** Recently extracted text, so that paging through a long document extracts it once. */
class TextCache extends LRUCache<string, Uint8Array> {
  constructor() {
    // lru-cache refuses a size of 0.
    const sizeCalculation = (text: Uint8Array): number => text.length + 1;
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
  const cache = host.service(TextCache);
  const key = [source.shown, stats.dev, stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
  const text = cache.get(key) ?? (await extract(host, source, 'text', { format: format.name }, call));
  cache.set(key, text);
  return sourceInMemory(text, source.shown);
}

/**
 * All of a document's parts, for a search. Calls wait for a free worker, so keep only a few more under way than there
 * are cores. A `ToolError` is `encrypted`, `too_large` or, for a corrupt file, `unsupported`.
 */
export function extractParts(
  host: Host,
  source: ByteSource,
  format: DocumentFormat,
  call: Cancellable,
  encoding?: string,
): Promise<ExtractedDocument> {
  return extract(host, source, 'parts', { format: format.name, encoding }, call);
}

/** Runs a job on a whole file in a worker thread, where parsing blocks no other call and can be killed at any moment. */
export async function extract<Job extends JobName>(
  host: Host,
  source: ByteSource,
  job: Job,
  options: JobOptions<Job>,
  { signal, progress }: Cancellable,
): Promise<JobResult<Job>> {
  const { shown, size } = source;
  if (size > limits.wholeFileBytes) {
    const limit = formatBytes(limits.wholeFileBytes);
    throw new ToolError(
      'too_large',
      `${quote(shown)} is ${formatBytes(size)}, over the limit of ${limit} for a document or an image.`,
    );
  }
  const makeRequest = async (): Promise<{ request: ExtractRequest; transfer: ArrayBuffer[] }> => {
    const buffer = Buffer.allocUnsafeSlow(size);
    return { request: { job, options, shown, bytes: await source.read(buffer, 0) }, transfer: [buffer.buffer] };
  };
  const onMessage = ([done, total]: Progress): void => progress(done, total);
  try {
    return (await host.service(ExtractorPool).call(makeRequest, { signal, onMessage })) as JobResult<Job>;
  } catch (error) {
    throw error instanceof MemoryLimitError ? memoryLimitError(shown) : error;
  }
}
