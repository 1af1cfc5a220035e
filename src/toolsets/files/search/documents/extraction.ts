import { availableParallelism } from 'node:os';
import { Pacer, Semaphore } from '../../../../core/concurrency.js';
import { ToolError, type ErrorCode } from '../../../../core/errors.js';
import type { Host } from '../../../../core/host.js';
import { limits } from '../../../../core/limits.js';
import { ResolvedPath } from '../../../../core/paths.js';
import { withFile, type ByteSource } from '../../../../formats/byte-source.js';
import { extract, extractParts } from '../../../../formats/extract/extractor.js';
import type { ExtractedDocument } from '../../../../formats/extract/jobs.js';
import { formatByName } from '../../../../formats/registry.js';
import { outwaitClockTick } from '../../../../workspace/open.js';
import { Workspace } from '../../../../workspace/workspace.js';
import type { FileSearch, FoundDocument } from '../search-target.js';
import { searchableText } from './searchable-text.js';
import { summaryLine, type Failure, type Summary } from './summary.js';
import { entryName, TextCache } from './text-cache.js';

/** A document that timed out may only have met a busy machine. */
const RETRY_SLOW_AFTER_MS = 3600_000;

const FAILURES: Partial<Record<ErrorCode, Failure>> = {
  encrypted: 'encrypted',
  unsupported: 'corrupt',
  invalid_arguments: 'corrupt',
  too_large: 'tooLarge',
};

export interface SearchedDocument extends FoundDocument {
  /** The name of its text in the cache. */
  entry: string;
}

/** The text itself is given only if it is not in the cache. */
type Outcome = Buffer | NoText;
type NoText = 'cached' | 'unreadable' | 'postponed';

interface ExtractOptions {
  useCache: boolean;
  /** Asked when the document's turn has come. */
  isTooLate: () => boolean;
}

/** Extracts documents for all of a server's searches, one on each core, so that a document's time limit is its own. */
export class Extraction {
  readonly #host: Host;
  readonly #cache: TextCache;
  readonly #cores = new Semaphore(availableParallelism());
  readonly #underWay = new Map<string, Promise<unknown>>();

  constructor(host: Host) {
    this.#host = host;
    this.#cache = host.service(TextCache);
  }

  /** Searches of one folder often run side by side. Each waits for the other's work, and does not repeat it. */
  async extract(search: FileSearch, document: SearchedDocument, options: ExtractOptions): Promise<Outcome> {
    const { entry } = document;
    while (this.#underWay.has(entry)) await this.#underWay.get(entry);
    const outcome = this.#extract(search, document, options);
    const forget = (): unknown => this.#underWay.delete(entry);
    this.#underWay.set(entry, outcome.then(forget, forget));
    return outcome;
  }

  async #extract(search: FileSearch, document: SearchedDocument, options: ExtractOptions): Promise<Outcome> {
    const { scope, signal } = search;
    const { key, entry, encoding } = document;
    const file = new ResolvedPath(scope.realPath(key), scope.shownPath(key), 'read');
    await outwaitClockTick(document.stats, signal);
    let isUnchanged = false;
    const read = await this.#cores.run(async (): Promise<ExtractedDocument | Summary | NoText> => {
      signal.throwIfAborted();
      if (options.useCache && this.#cache.has(entry)) return 'cached';
      if (options.isTooLate()) return 'postponed';
      if (!scope.confirmFile(key)) return 'unreadable';
      return withFile(file, this.#host.service(Workspace), (source, stats) => {
        isUnchanged = entryName(file.real, stats, encoding) === entry;
        return this.#read(source, document, signal);
      }).catch((error: unknown) => {
        signal.throwIfAborted();
        if (error instanceof ToolError && error.code !== 'unavailable') return 'unreadable';
        throw error;
      });
    });
    if (typeof read === 'string') return read;
    const text = 'entries' in read ? await searchableText(read, new Pacer(signal)) : summaryLine(read);
    return options.useCache && isUnchanged && (await this.#cache.write(entry, text)) ? 'cached' : text;
  }

  /** A fault of the document's own gives a summary that records it. */
  async #read(
    source: ByteSource,
    { format, encoding }: FoundDocument,
    signal: AbortSignal,
  ): Promise<ExtractedDocument | Summary> {
    const timeout = AbortSignal.timeout(limits.callSeconds * 1000);
    const call = { signal: AbortSignal.any([signal, timeout]) };
    try {
      if (typeof format === 'string') {
        const name = source.size <= limits.wholeFileBytes && (await extract(this.#host, source, 'identify', {}, call));
        if (!name) return { failure: format === 'zip' ? 'archive' : 'binary' };
        format = formatByName(name);
      }
      return await extractParts(this.#host, source, format, call, encoding);
    } catch (error) {
      signal.throwIfAborted();
      if (timeout.aborted) return { failure: 'tooSlow', retryAt: Date.now() + RETRY_SLOW_AFTER_MS };
      const failure = error instanceof ToolError && FAILURES[error.code];
      if (!failure) throw error;
      return { failure };
    }
  }
}
