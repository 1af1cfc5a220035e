import { LRUCache } from 'lru-cache';
import type { Stats } from 'node:fs';
import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { limits } from '../../core/limits.js';
import { formatBytes, quote } from '../../core/text.js';
import { entryFile } from '../../system/install.js';
import { ProcessPool } from '../../system/process/pool.js';
import { bytesBetween, sourceInMemory, type ByteSource, type Cancellable } from '../byte-source.js';
import type { DocumentFormat } from '../registry.js';
import { MEMORY_BYTES, type Jobs, type Message, type Request } from './extract.entry.js';

type ReplyTo<Job extends keyof Jobs> = Awaited<ReturnType<Jobs[Job]>>;

class Extractors extends ProcessPool<Request, unknown, Message> {
  constructor(host: Host) {
    super(host, { file: entryFile('extract'), name: 'The extracting process', maxProcesses: 2, idleSeconds: 30 });
  }
}

/** Hands a whole file to a child process, where parsing it holds up no other call and can be stopped at any moment. */
export async function extract<Job extends keyof Jobs>(
  host: Host,
  source: ByteSource,
  request: Pick<Request, 'sheet' | 'maxBytes'> & { job: Job },
  { signal, progress }: Cancellable,
): Promise<ReplyTo<Job>> {
  const { shown, size } = source;
  if (size > limits.wholeFileBytes) {
    const limit = formatBytes(limits.wholeFileBytes);
    throw new ToolError(
      'too_large',
      `${quote(shown)} is ${formatBytes(size)}, over the limit of ${limit} for a document or an image.`,
    );
  }
  const onMessage = (message: Message): unknown =>
    'read' in message ? bytesBetween(source, ...message.read) : progress(...message.progress);
  try {
    return (await host.service(Extractors).call({ ...request, shown, size }, { signal, onMessage })) as ReplyTo<Job>;
  } catch (error) {
    // The child's own refusals have other codes, so this one means that it died.
    if (!(error instanceof ToolError) || error.code !== 'failed') throw error;
    const limit = formatBytes(MEMORY_BYTES);
    throw new ToolError(
      'too_large',
      `${quote(shown)} probably unpacks to more than the limit of ${limit} of memory.`,
      error.message,
    );
  }
}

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
