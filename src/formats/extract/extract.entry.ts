import { Worker } from 'node:worker_threads';
import { messageOf, ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { serveCalls, type ParentChannel } from '../../system/process/ipc.js';

/** The file comes over in pieces, as sending a large one whole would hold up the server. */
const PIECE_BYTES = 1024 * 1024;

export type Message = { progress: [done: number, total: number] } | { read: [from: number, to: number] };

export interface Request {
  job: keyof Jobs;
  shown: string;
  size: number;
  sheet?: string;
  maxBytes?: number;
}

/** Texts go back as bytes, which the server can page without decoding them. */
const jobs = {
  pdf: async (bytes: Buffer, { shown }: Request, { tell }: ParentChannel<Message>) =>
    Buffer.from(await (await import('../pdf.js')).pdfText(bytes, shown, (...progress) => tell({ progress }))),
  docx: async (bytes: Buffer, { shown }: Request) =>
    Buffer.from(await (await import('../docx/docx.js')).docxText(bytes, shown)),
  xlsx: async (bytes: Buffer, { shown }: Request) =>
    Buffer.from(await (await import('../xlsx/xlsx.js')).xlsxText(bytes, shown)),
  sheet: async (bytes: Buffer, { shown, sheet }: Request) =>
    (await import('../xlsx/xlsx.js')).xlsxSheet(bytes, shown, sheet),
  image: async (bytes: Buffer, { shown, maxBytes }: Request) =>
    (await import('../image/scale.js')).scaleImage(bytes, shown, maxBytes!),
};

export type Jobs = typeof jobs;

async function receiveFile(size: number, { ask }: ParentChannel<Message>): Promise<Buffer> {
  const bytes = Buffer.alloc(size);
  for (let from = 0; from < size; from += PIECE_BYTES)
    bytes.set((await ask({ read: [from, from + PIECE_BYTES] })) as Buffer, from);
  return bytes;
}

const startCounting = capMemory();

serveCalls<Request, unknown, Message>(async (request, parent) => {
  const bytes = await receiveFile(request.size, parent);
  startCounting();
  try {
    return await jobs[request.job](bytes, request, parent);
  } catch (error) {
    if (error instanceof ToolError) throw error;
    const cause = request.job === 'image' ? 'its pixels cannot be decoded' : messageOf(error).replace(/\.$/, '');
    throw new ToolError('unsupported', `${quote(request.shown)} is corrupt, or not what its name says: ${cause}.`);
  }
});

/** How much one file may make the extracting process grow. */
export const MEMORY_BYTES = 1024 * 1024 * 1024;

const WATCH = `
  let most = Infinity;
  require('node:worker_threads').parentPort.on('message', (bytes) => (most = bytes));
  setInterval(() => process.memoryUsage.rss() > most && process.kill(process.pid, 'SIGKILL'), 50);
`;

/**
 * Returns a function to call before each job. A PDF's streams unpack into buffers, which V8's heap limit does not
 * count, and without a pause, so only another thread can notice.
 */
function capMemory(): () => void {
  const watcher = new Worker(WATCH, { eval: true, execArgv: [] });
  watcher.unref();
  return () => watcher.postMessage(process.memoryUsage.rss() + MEMORY_BYTES);
}
