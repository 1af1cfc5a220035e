import { isUtf8 } from 'node:buffer';
import { lstatSync, type Stats } from 'node:fs';
import { Pacer } from '../../../core/concurrency.js';
import { attempt, ToolError } from '../../../core/errors.js';
import { limits } from '../../../core/limits.js';
import { ResolvedPath } from '../../../core/paths.js';
import { count, formatBytes, quote } from '../../../core/text.js';
import { detectFormat, formatToExtract, SNIFF_BYTES } from '../../../formats/registry.js';
import { encodingOf, type Encoding } from '../../../formats/text/decode.js';
import type { Change } from '../../../workspace/changes/change.js';
import { readStart, requireWritable, stageContents } from '../../../workspace/changes/contents.js';
import { fileError } from '../../../workspace/file-error.js';
import { MAX_STORE_BYTES } from '../../../workspace/store/layout.js';
import { diskUsageOf, inodeOf } from '../../../workspace/tree.js';
import { transcode } from '../editing/encode.js';
import { linesBack, linesForward } from '../editing/lines.js';
import type { FoundDocument } from '../search/search-target.js';
import type { Replacer } from './replacer.js';
import type { Reason, ReplaceScope } from './scope.js';

/** The new contents are held in memory, and the old ones must fit in the store beside earlier versions. */
const MAX_BATCH_BYTES = MAX_STORE_BYTES / 4;
const UTF_8: Encoding = { name: 'utf-8', bomBytes: 0 };
const SAMPLE_CONTEXT_BYTES = 80;

export interface PlannedFile {
  key: string;
  replacements: number;
  /** The first changed line, before and after. */
  sample: [string, string];
  commit: () => Promise<void>;
}

/** Reads files, and writes their new contents beside them. Nothing is changed until a file's `commit`. */
export class Plan {
  readonly files: PlannedFile[] = [];
  readonly documents: FoundDocument[] = [];
  /** How many text files were searched. */
  searched = 0;
  readonly #change: Change;
  readonly #scope: ReplaceScope;
  readonly #replacer: Replacer;
  readonly #fallbackEncoding: string | undefined;
  readonly #inodes = new Set<string>();
  #bytes = 0;

  constructor(change: Change, scope: ReplaceScope, replacer: Replacer, fallbackEncoding: string | undefined) {
    this.#change = change;
    this.#scope = scope;
    this.#replacer = replacer;
    this.#fallbackEncoding = fallbackEncoding;
  }

  async add(key: string): Promise<void> {
    const file = new ResolvedPath(this.#scope.realPath(key), this.#scope.shownPath(key), 'write');
    const named = (error: unknown): never => {
      const known = fileError(error, file, this.#change.fence);
      if (!(known instanceof ToolError) || known.message.includes(quote(file.shown))) throw known;
      throw new ToolError(known.code, `In ${quote(file.shown)}: ${known.explanation}`);
    };
    const reason = await this.#add(key, file, named).catch(named);
    if (reason) this.#scope.passOver(reason, key);
  }

  async #add(key: string, file: ResolvedPath, named: (error: unknown) => never): Promise<Reason | undefined> {
    const change = this.#change;
    const pacer = new Pacer(change.signal);
    const stats = attempt(() => lstatSync(file.real));
    if (!stats) return 'unreadable';
    const read = await this.#read(key, file, stats).catch(() => 'unreadable' as const);
    if (typeof read === 'string') return read;
    const encoding = encodingOf(read, isUtf8(read) ? undefined : this.#fallbackEncoding);
    const before = await asUtf8(read.subarray(encoding.bomBytes), encoding, pacer);
    if (!before) return 'encoding';
    this.searched++;
    const replaced = await this.#replacer.replace(before);
    // A search finds these, so the caller expects them to be gone.
    if ((await this.#replacer.countAsTyped(before)) > (replaced?.replacements ?? 0))
      this.#scope.passOver('lookalike', key);
    if (!replaced) return undefined;
    if (!this.#mayChange(file)) return 'protected';
    if (stats.nlink > 1) {
      // Its other name is in the plan, and the two are one file.
      const inode = inodeOf(file.real);
      if (this.#inodes.has(inode)) return undefined;
      this.#inodes.add(inode);
    }

    const body =
      encoding.name === 'utf-8' ? [replaced.text] : await transcode(replaced.text, UTF_8, encoding, file.shown, pacer);
    const contents = Buffer.concat([read.subarray(0, encoding.bomBytes), ...body]);
    // As it was when it was read, so that the commit notices any change since.
    const old = await requireWritable(change, file, stats);
    if ((this.#bytes += Math.max(diskUsageOf(old), contents.length)) > MAX_BATCH_BYTES) {
      const limit = `${formatBytes(MAX_BATCH_BYTES)} after ${count(this.files.length, 'file')}`;
      throw new ToolError('too_large', `The files to change pass the limit of ${limit}.`, 'Narrow "path" or "glob".');
    }
    const commit = await stageContents(change, file, old, contents);
    const sample = firstDifference(before, replaced.text);
    this.files.push({ key, replacements: replaced.replacements, sample, commit: () => commit().catch(named) });
    return undefined;
  }

  /** A text file's bytes, or why it is passed over. */
  async #read(key: string, file: ResolvedPath, stats: Stats): Promise<Buffer | Reason> {
    const start = await readStart(this.#change, file, Buffer.allocUnsafe(Math.min(stats.size, SNIFF_BYTES)));
    const found = detectFormat(start, file.real);
    const format = formatToExtract(found);
    if (format) this.documents.push({ key, format, stats });
    if (format || found.kind !== 'text') return format ? 'document' : 'binary';
    if (stats.size > limits.wholeFileBytes) return 'tooLarge';
    return stats.size <= SNIFF_BYTES ? start : readStart(this.#change, file, Buffer.allocUnsafe(stats.size));
  }

  #mayChange({ real }: ResolvedPath): boolean {
    try {
      return this.#change.fence.resolve(real, 'write').real === real;
    } catch (error) {
      if (error instanceof ToolError) return false;
      throw error;
    }
  }
}

/** Gives nothing unless the text would turn back into the same bytes. */
async function asUtf8(body: Buffer, encoding: Encoding, pacer: Pacer): Promise<Buffer | undefined> {
  if (encoding.name === 'utf-8') return isUtf8(body) ? body : undefined;
  try {
    const text = Buffer.concat(await transcode(body, encoding, UTF_8, '', pacer));
    return Buffer.concat(await transcode(text, UTF_8, encoding, '', pacer)).equals(body) ? text : undefined;
  } catch (error) {
    if (error instanceof ToolError && ['unsupported', 'invalid_arguments'].includes(error.code)) return undefined;
    throw error;
  }
}

function firstDifference(before: Buffer, after: Buffer): [string, string] {
  let at = 0;
  for (let step = 16 ** 4; step >= 1; step /= 16) {
    while (at < before.length && before.subarray(at, at + step).equals(after.subarray(at, at + step))) at += step;
  }
  const lineIn = (text: Buffer): string =>
    text
      .toString(
        'utf8',
        linesBack(text, at, 0, SAMPLE_CONTEXT_BYTES),
        linesForward(text, at, 0, 2 * SAMPLE_CONTEXT_BYTES),
      )
      .trimEnd();
  return [lineIn(before), lineIn(after)];
}
