import { availableParallelism } from 'node:os';
import { Pacer } from '../../../../core/concurrency.js';
import { ToolError } from '../../../../core/errors.js';
import type { LineWindow } from '../matching-lines.js';
import { takeBatch } from '../ripgrep.js';
import type { FileSearch, FoundDocument } from '../search-target.js';
import { searchTexts, type DocumentMatches } from './document-lines.js';
import type { SearchedDocument } from './extraction.js';
import { entryName, TextCache } from './text-cache.js';

/** No extraction starts later than this into a call. One may take 30 s, so the call ends within clients' 60 s. */
const MAX_EXTRACTING_MS = 20_000;

export interface DocumentsLeft {
  /** How many documents there was no time to extract. */
  count: number;
  /** The first of them from the window's start on, and the document before it. The page must end between the two. */
  gap?: { after: string; before: string };
}

/** Searches the cached text of documents, and extracts what is missing for as long as one call may take. */
export async function searchDocuments(
  search: FileSearch,
  found: FoundDocument[],
  window: LineWindow,
  onDocument: (found: DocumentMatches) => void,
): Promise<DocumentsLeft> {
  const pacer = new Pacer(search.signal);
  const { after } = window;
  const [ahead, behind]: [SearchedDocument[], SearchedDocument[]] = [[], []];
  for (const document of found.toSorted((a, b) => (a.key < b.key ? -1 : 1))) {
    const { key, stats, encoding } = document;
    const isAhead = key > after.key || (key === after.key && after.number < Infinity);
    (isAhead ? ahead : behind).push({ ...document, entry: entryName(search.scope.realPath(key), stats, encoding) });
    if (pacer.isDue) await pacer.pause();
  }
  // Earlier parts have shown the documents behind the window, which now count only for the totals.
  const left = await new DocumentSearch(search, [...ahead, ...behind], window, onDocument).run();
  const index = ahead.findIndex(({ key }) => left.has(key));
  const gap = index === -1 ? undefined : { after: ahead[index - 1]?.key ?? after.key, before: ahead[index]!.key };
  return { count: left.size, gap };
}

class DocumentSearch {
  readonly #search: FileSearch;
  readonly #window: LineWindow;
  readonly #cache: TextCache;
  readonly #total: number;
  /** The documents that are not yet searched, by key, in the order in which to extract them. */
  readonly #waiting: Map<string, SearchedDocument>;
  readonly #onDocument: (found: DocumentMatches) => void;

  constructor(
    search: FileSearch,
    documents: SearchedDocument[],
    window: LineWindow,
    onDocument: (found: DocumentMatches) => void,
  ) {
    this.#onDocument = onDocument;
    this.#search = search;
    this.#window = window;
    this.#cache = search.host.service(TextCache);
    this.#total = documents.length;
    this.#waiting = new Map(documents.map((document) => [document.key, document]));
  }

  /** Resolves with the documents that are left. */
  async run(): Promise<ReadonlyMap<string, SearchedDocument>> {
    await this.#searchCached([...this.#waiting.values()]);
    const cached = await this.#extract([...this.#waiting.values()], true);
    await this.#searchCached(cached);
    // The cache may have been deleted meanwhile.
    const lost = cached.filter(({ key }) => this.#waiting.has(key));
    await this.#extract(lost, false);
    return this.#waiting;
  }

  async #searchCached(documents: SearchedDocument[]): Promise<void> {
    const keys = new Map(documents.map(({ entry, key }) => [entry, key]));
    const entries = [...keys.keys()];
    while (entries.length > 0) {
      const batch = takeBatch(entries).filter((entry) => this.#cache.has(entry));
      if (batch.length === 0) continue;
      await searchTexts(this.#search, {
        input: { keys: batch, cwd: this.#cache.folder },
        keyOf: (entry) => keys.get(entry)!,
        window: this.#window,
        onDocument: (found) => (found.summary.retryAt ?? Infinity) > Date.now() && this.#finish(found),
      }).catch((error: unknown) => {
        // ripgrep cannot start in a deleted folder. Any other cause comes up again without the cache.
        if (!(error instanceof ToolError) || error.code !== 'failed') throw error;
      });
      // These were cut short by a crash, or record a failure that is due to be tried again.
      for (const entry of batch) if (this.#waiting.has(keys.get(entry)!)) this.#cache.remove(entry);
    }
  }

  /** Resolves with the documents whose text went to the cache. The others are searched at once, or left waiting. */
  async #extract(documents: SearchedDocument[], useCache: boolean): Promise<SearchedDocument[]> {
    if (documents.length === 0) return [];
    const { Extraction } = await import('./extraction.js');
    const { host, scope, progress, startedAt } = this.#search;
    const cached = new Set<SearchedDocument>();
    const queue = documents.values();
    // However late it is, the first is extracted, so that each call makes headway.
    const isTooLateFor = (document: SearchedDocument): boolean =>
      document !== documents[0] && performance.now() - startedAt > MAX_EXTRACTING_MS;

    const lane = async (): Promise<void> => {
      for (const document of queue) {
        const isTooLate = (): boolean => isTooLateFor(document);
        if (isTooLate()) return;
        const outcome = await host.service(Extraction).extract(this.#search, document, { useCache, isTooLate });
        if (outcome === 'cached') cached.add(document);
        else if (outcome === 'unreadable') {
          scope.unreadable.add(document.key);
          this.#waiting.delete(document.key);
        } else if (outcome !== 'postponed') await this.#searchUncached(document, outcome);
        progress(this.#total - this.#waiting.size + cached.size, this.#total, 'Reading documents');
      }
    };
    // Twice the cores, so that none is idle while text is being stored.
    await Promise.all(Array.from({ length: 2 * availableParallelism() }, lane));
    return documents.filter((document) => cached.has(document));
  }

  #searchUncached({ key }: SearchedDocument, text: Buffer): Promise<void> {
    return searchTexts(this.#search, {
      input: { keys: [], stdin: text },
      keyOf: () => key,
      window: this.#window,
      onDocument: (found) => this.#finish(found),
    });
  }

  #finish(found: DocumentMatches): void {
    this.#waiting.delete(found.key);
    this.#onDocument(found);
  }
}
