import type { Host } from '../../host.js';
import { entryFile } from '../../install.js';
import { WarmChildren } from '../../process/warm-children.js';
import type { Pace } from '../source.js';
import type { Jobs, Progress, Request } from './extract.entry.js';

type ReplyTo<Job extends keyof Jobs> = Awaited<ReturnType<Jobs[Job]>>;

function extractors(host: Host): WarmChildren<Request, unknown, Progress> {
  return new WarmChildren(host, {
    file: entryFile('extract'),
    name: 'The process that reads documents and images',
    nodeFlags: ['--max-old-space-size=1024'],
    atOnce: 2,
    idleSeconds: 30,
  });
}

/** Hands a whole file to a child process, where parsing it holds up no other call and can be stopped at any moment. */
export function extract<Job extends keyof Jobs>(
  host: Host,
  request: Request & { job: Job },
  { signal, progress }: Pace,
): Promise<ReplyTo<Job>> {
  const onMessage = (message: Progress): void => progress(...message);
  return host.service(extractors).call(request, { signal, onMessage }) as Promise<ReplyTo<Job>>;
}
