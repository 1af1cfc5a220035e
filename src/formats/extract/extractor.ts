import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { limits } from '../../core/limits.js';
import { formatBytes, quote } from '../../core/text.js';
import { entryFile } from '../../system/install.js';
import { ProcessPool } from '../../system/process/pool.js';
import { bytesBetween, type ByteSource, type Cancellable } from '../byte-source.js';
import type { Jobs, Message, Request } from './extract.entry.js';
import { MEMORY_BYTES } from './memory-cap.js';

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
