import { messageOf, ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { serveCalls, type Parent } from '../../process/serve-calls.js';
import { capMemory } from './memory-cap.js';
import type { Scaling } from './scale.js';

export type Progress = [done: number, total: number];

export interface Request {
  job: keyof Jobs;
  bytes: Buffer;
  shown: string;
  sheet?: string;
  scaling?: Scaling;
}

/** Texts go back as bytes, which the server can page without copying or decoding them. */
const jobs = {
  pdf: async ({ bytes, shown }: Request, { tell }: Parent<Progress>) =>
    Buffer.from(await (await import('./pdf.js')).pdfText(bytes, shown, (...progress) => tell(progress))),
  docx: async ({ bytes, shown }: Request) => Buffer.from(await (await import('./docx.js')).docxText(bytes, shown)),
  xlsx: async ({ bytes, shown }: Request) => Buffer.from(await (await import('./xlsx.js')).xlsxText(bytes, shown)),
  sheet: async ({ bytes, shown, sheet }: Request) => (await import('./xlsx.js')).xlsxSheet(bytes, shown, sheet),
  image: async ({ bytes, scaling }: Request) => (await import('./scale.js')).scaleImage(bytes, scaling!),
};

export type Jobs = typeof jobs;

const startCounting = capMemory();

serveCalls<Request, unknown, Progress>(async (request, parent) => {
  startCounting();
  try {
    return await jobs[request.job](request, parent);
  } catch (error) {
    if (error instanceof ToolError) throw error;
    const cause = request.job === 'image' ? 'its pixels cannot be decoded' : messageOf(error).replace(/\.?$/, '');
    throw new ToolError('unsupported', `${quote(request.shown)} is corrupt, or not what its name says: ${cause}.`);
  }
});
