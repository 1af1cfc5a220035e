import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { limits } from '../../core/limits.js';
import { formatBytes, quote } from '../../core/text.js';
import { entryFile } from '../../system/install.js';
import { MemoryLimitError, ThreadPool } from '../../system/thread-pool.js';
import { measure, type ByteSource, type Cancellable } from '../byte-source.js';
import { MAX_MEMORY_BYTES, memoryLimitError, type DocumentFormat } from '../format.js';
import type { ExtractRequest, Progress } from './extract.entry.js';
import type { ExtractedDocument, JobName, JobOptions, JobResult } from './jobs.js';

class ExtractorPool extends ThreadPool<ExtractRequest, unknown, Progress> {
  constructor() {
    super({ file: entryFile('extract'), maxMemoryBytes: MAX_MEMORY_BYTES, idleSeconds: 30 });
  }
}

/**
 * All of a document's parts, for a search. Calls wait for a free worker, so keep only a few more under way than there
 * are cores. A `ToolError` is `encrypted`, `too_large` or, for a corrupt file, `unsupported`.
 */
export function extractParts(
  host: Host,
  source: ByteSource,
  format: DocumentFormat,
  { signal }: Pick<Cancellable, 'signal'>,
  encoding?: string,
): Promise<ExtractedDocument> {
  return extract(host, source, 'parts', { format: format.name, encoding }, { signal });
}

/** Runs a job on a whole file in a worker thread, where parsing blocks no other call and can be killed at any moment. */
export async function extract<Job extends JobName>(
  host: Host,
  source: ByteSource,
  job: Job,
  options: JobOptions<Job>,
  { signal, progress }: Pick<Cancellable, 'signal'> & Partial<Cancellable>,
): Promise<JobResult<Job>> {
  const { shown } = source;
  const size = await measure(source, limits.wholeFileBytes);
  if (size > limits.wholeFileBytes) {
    const limit = `over the limit of ${formatBytes(limits.wholeFileBytes)} for a document or an image`;
    const problem = size === Infinity ? `unpacks to ${limit}` : `is ${formatBytes(size)}, ${limit}`;
    throw new ToolError('too_large', `${quote(shown)} ${problem}.`);
  }
  const makeRequest = async (): Promise<{ request: ExtractRequest; transfer: ArrayBuffer[] }> => {
    const buffer = Buffer.allocUnsafeSlow(size);
    const bytes = await source.read(buffer, 0);
    return {
      request: { job, options, shown, bytes, wantsProgress: progress !== undefined },
      transfer: [buffer.buffer],
    };
  };
  const onMessage = ([done, total]: Progress): void => progress?.(done, total);
  try {
    return (await host.service(ExtractorPool).call(makeRequest, { signal, onMessage })) as JobResult<Job>;
  } catch (error) {
    throw error instanceof MemoryLimitError ? memoryLimitError(shown) : error;
  }
}
