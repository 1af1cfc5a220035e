import { Pacer } from '../../core/concurrency.js';
import { parseMoment } from '../../core/moment.js';
import type { CallContext } from '../../core/operation.js';
import { count } from '../../core/text.js';
import type { SearchFilesArgs } from '../../generated/files.js';
import { Workspace } from '../../workspace/workspace.js';
import { rankedKey, type FolderEntry } from './listing/folder.js';
import { nameTest } from './listing/globs.js';
import { entryLine, omissions, pageText, type ListingPage } from './listing/output.js';
import { openScope, type Scope } from './listing/scope.js';
import { TopK } from './listing/top-k.js';
import { walk } from './listing/walk.js';

/** Matches past a page are counted, which answers "how many?" in one call. */
const MAX_COUNTED = 10_000;
/** After this long, the search returns what it has and a cursor, so that a huge tree does not hit the deadline. */
const MAX_SEARCH_MS = 10_000;
/** An absolute path, a Windows path or a regular expression. */
const NOT_A_GLOB = /^[/~^]|[\\|]|.\.[*+].|\$$/;
/** The default limits. Whoever sorts wants the first few. */
const LIMITS = { name: 200, size: 20, modified: 20 };

interface Matches {
  /** In order. There may be more than a page of them. */
  found: FolderEntry[];
  total: number;
  /** Whether `total` counts every match after the cursor. */
  countedAll: boolean;
  cursorAfter: ListingPage['cursorAfter'];
  notes?: string[];
}

interface Search {
  scope: Scope;
  wanted: (entry: FolderEntry) => boolean;
  cursor?: string;
}

export default async function searchFiles(args: SearchFilesArgs, context: CallContext): Promise<string> {
  const { path, pattern, modifiedAfter, sortBy = 'name', cursor } = args;
  const { details = sortBy !== 'name', limit = LIMITS[sortBy] } = args;
  const matches = nameTest(pattern);
  const since = modifiedAfter === undefined ? undefined : parseMoment(modifiedAfter, 'modifiedAfter');
  const scope = await openScope(context.host.service(Workspace), path, args);
  const isRecent = (key: string): boolean => !since || (scope.statsOf(key)?.mtime ?? since) > since;
  const search: Search = { scope, cursor, wanted: ({ key }) => matches(key) && isRecent(key) };
  const {
    found,
    total,
    countedAll,
    cursorAfter,
    notes = [],
  } = await (sortBy === 'name'
    ? byName(search, context)
    : byRank(search, sortBy, limit, pattern.endsWith('/'), context));

  const first = found.slice(0, limit);
  const lines = details
    ? await (await import('./listing/details.js')).detailedLines(first, scope, context)
    : first.map((entry) => entryLine(scope.shownPath(entry.key), entry));
  const page: ListingPage = {
    lines,
    none: NOT_A_GLOB.test(pattern) ? 'No matches. The pattern is a glob from path, such as src/**/*.ts.' : undefined,
    more: total > lines.length || !countedAll,
    cursorAfter,
    rest: (shown) =>
      shown < total
        ? `${countedAll ? '' : 'At least '}${count(total - shown, 'more match', 'more matches')}.`
        : 'The search is not finished.',
    notes: [...omissions(scope), ...notes],
  };
  return pageText(page, context);
}

async function byName({ scope, wanted, cursor }: Search, context: CallContext): Promise<Matches> {
  const pauseAt = performance.now() + MAX_SEARCH_MS;
  let folders = 0;
  let unsearched: string | undefined;
  const found = await walk(scope, new Pacer(context.signal), {
    wanted,
    after: cursor,
    limit: MAX_COUNTED,
    stopsAt(folder) {
      context.progress(++folders);
      if (performance.now() > pauseAt) unsearched = folder;
      return unsearched !== undefined;
    },
  });
  return {
    found,
    total: found.length,
    countedAll: unsearched === undefined && found.length < MAX_COUNTED,
    cursorAfter: (index) => (unsearched && index + 1 >= found.length ? unsearched : found[index]!.key),
  };
}

/** Never stops early, as the newest or largest file may be the last one that the walk meets. */
async function byRank(
  { scope, wanted, cursor = '' }: Search,
  sortBy: 'size' | 'modified',
  limit: number,
  wantsFolders: boolean,
  context: CallContext,
): Promise<Matches> {
  const top = new TopK<{ key: string; entry: FolderEntry }>(limit);
  let leftOutFolders = false;
  await walk(scope, new Pacer(context.signal), {
    wanted,
    limit: Infinity,
    take(entry) {
      // A folder changes with each file that is added to it, and would crowd out the files.
      if (entry.kind === 'folder' && !wantsFolders) {
        leftOutFolders = true;
        return;
      }
      const key = rankedKey(entry.key, scope.statsOf(entry.key), sortBy);
      if (key > cursor) top.add({ key, entry });
    },
  });
  const ranked = top.items();
  return {
    found: ranked.map(({ entry }) => entry),
    total: top.total,
    countedAll: true,
    cursorAfter: (index) => ranked[index]!.key,
    notes: leftOutFolders ? ['Folders are left out, unless the pattern ends in /.'] : [],
  };
}
