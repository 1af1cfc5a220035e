import { codeOf, messageOf, ToolError } from '../../core/errors.js';
import { serveCalls } from '../../system/process/ipc.js';
import { asBuffer } from '../byte-source.js';
import { corruptError, MAX_MEMORY_BYTES, memoryLimitError } from '../format.js';
import { runJob, type JobName, type JobOptions } from './jobs.js';

export interface ExtractRequest {
  job: JobName;
  options: JobOptions<JobName>;
  shown: string;
  bytes: Uint8Array;
  /** Each report wakes the server's thread. */
  wantsProgress: boolean;
}

export type Progress = [done: number, total: number];

/** WebAssembly memory never shrinks, so a thread that holds more than this after a job is replaced. */
const MAX_KEPT_BYTES = MAX_MEMORY_BYTES / 4;
/** What a `Buffer` throws if a binary format's offset or size is wrong. Its messages mean nothing to a user. */
const READS_PAST_END = ['ERR_BUFFER_OUT_OF_BOUNDS', 'ERR_OUT_OF_RANGE'];

serveCalls<ExtractRequest, unknown, Progress>(async ({ job, options, shown, bytes, wantsProgress }, parent) => {
  try {
    const progress = (...progress: Progress): void => {
      if (wantsProgress) parent.tell(progress);
    };
    return await runJob(job, { bytes: asBuffer(bytes), shown, progress }, options);
  } catch (error) {
    if (error instanceof ToolError) throw error;
    if (READS_PAST_END.includes(codeOf(error) ?? ''))
      throw corruptError(shown, 'a record is cut short or out of place');
    // A trap, or a stack overflow, leaves a WebAssembly module in an unknown state.
    const isTrap = error instanceof Error && error.name === 'RuntimeError';
    if (isTrap || error instanceof RangeError) parent.retire();
    // A module also traps when its memory may grow no further.
    if (isTrap && process.memoryUsage().external > MAX_MEMORY_BYTES / 2) throw memoryLimitError(shown);
    // A trap's message, such as "unreachable", names no cause.
    throw corruptError(shown, isTrap ? 'its contents cannot be decoded' : messageOf(error));
  } finally {
    const { heapTotal, external } = process.memoryUsage();
    if (heapTotal + external > MAX_KEPT_BYTES) parent.retire();
  }
});
