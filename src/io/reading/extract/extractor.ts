import { ToolError } from '../../../core/errors.js';
import { formatBytes, quote } from '../../../core/text.js';
import type { Host } from '../../host.js';
import { entryFile } from '../../install.js';
import { WarmChildren } from '../../process/warm-children.js';
import type { Pace } from '../source.js';
import type { Jobs, Progress, Request } from './extract.entry.js';
import { MEMORY_BYTES } from './memory-cap.js';

type ReplyTo<Job extends keyof Jobs> = Awaited<ReturnType<Jobs[Job]>>;

function extractors(host: Host): WarmChildren<Request, unknown, Progress> {
  return new WarmChildren(host, {
    file: entryFile('extract'),
    name: 'The process that reads documents and images',
    atOnce: 2,
    idleSeconds: 30,
  });
}

/** Hands a whole file to a child process, where parsing it holds up no other call and can be stopped at any moment. */
export async function extract<Job extends keyof Jobs>(
  host: Host,
  request: Request & { job: Job },
  { signal, progress }: Pace,
): Promise<ReplyTo<Job>> {
  const onMessage = (message: Progress): void => progress(...message);
  try {
    return (await host.service(extractors).call(request, { signal, onMessage })) as ReplyTo<Job>;
  } catch (error) {
    // The child's own refusals have other codes, so this one means that it died.
    if (!(error instanceof ToolError) || error.code !== 'failed') throw error;
    const limit = formatBytes(MEMORY_BYTES);
    throw new ToolError(
      'too_large',
      `${quote(request.shown)} probably unpacks to more than the limit of ${limit} of memory.`,
      error.message,
    );
  }
}
