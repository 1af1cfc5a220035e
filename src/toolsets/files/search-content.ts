import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { count, quote } from '../../core/text.js';
import { encodingOf } from '../../formats/text/decode.js';
import type { SearchContentArgs } from '../../generated/files.js';
import { Workspace } from '../../workspace/workspace.js';
import { displayPath, omissions, pageText, type ListingPage } from './listing/output.js';
import { TopK } from './listing/top-k.js';
import { searchDocuments, type DocumentsLeft } from './search/documents/matching-documents.js';
import { countMatchingFiles, hasFileForGlob, type MatchingFile } from './search/matching-files.js';
import { findMatchingLines, type LineMatch, type LineWindow } from './search/matching-lines.js';
import { openTarget, type FileSearch } from './search/search-target.js';
import { Unsearched } from './search/unsearched.js';

/** What a search found over its whole scope. */
interface Findings {
  total: { files: number; lines: number };
  left: DocumentsLeft;
  /** Whether any document had soft-wrapped lines. */
  softWrapped: boolean;
}

type SearchPage = ListingPage & Findings & { showsDocuments?: boolean };

/** A phrase of this many words may well run over more than three lines of a narrow column. */
const LONG_PHRASE_WORDS = 12;
const MAX_FILES_NAMED = 3;

export default async function searchContent(args: SearchContentArgs, context: CallContext): Promise<string> {
  const startedAt = performance.now();
  const { host, signal, progress } = context;
  const { path, glob, excludePatterns, documents } = args;
  const encoding = args.encoding ? encodingOf(new Uint8Array(), args.encoding).name : undefined;
  const search: FileSearch = {
    ...{ host, signal, progress, glob, excludePatterns, documents, startedAt },
    ...(await openTarget(host.service(Workspace), path, args)),
    query: { ...args, encoding },
    unsearched: new Unsearched(),
  };
  const page = await (args.filesOnly ? pageOfFiles(search, args) : pageOfMatches(search, args));

  const notes = [
    ...totals(page),
    ...(page.total.files === 0 && page.left.count === 0 ? await noMatchHints(search, page) : []),
    ...(page.showsDocuments ? ['To read on in a document, give read_file the pages, sheet or offset shown.'] : []),
    ...omissions(search.scope, search.only === undefined && !args.includeIgnored),
    ...search.unsearched.notes(search.scope),
    ...encodingHints(search, page),
    ...(page.lines.some((line) => line.includes('\r'))
      ? ['A line that holds a carriage return with no line feed counts as one line, and ^ and $ do not match there.']
      : []),
  ];
  const rest = page.left.gap ? () => 'The search is not finished.' : page.rest;
  return pageText({ ...page, rest, notes }, context);
}

function totals({ total, left }: Findings): string[] {
  const found = `${count(total.lines, 'matching line')} in ${count(total.files, 'file')}`;
  if (left.count === 0) return total.files > 0 ? [`${found}.`] : [];
  const documents = count(left.count, 'document');
  return [
    left.gap
      ? `${found} so far, with ${documents} left to search.`
      : `${found}, without ${documents} of earlier parts.`,
  ];
}

async function noMatchHints(search: FileSearch, { softWrapped }: Findings): Promise<string[]> {
  if (search.only === undefined && !(await hasFileForGlob(search))) {
    return ['No file fits the glob. Write one as in *.{js,ts} or src/**; to leave files out, use excludePatterns.'];
  }
  const { pattern, literal } = search.query;
  const isLongPhrase = pattern.split(' ').length >= LONG_PHRASE_WORDS;
  return [
    ...(!literal && /(?<!\\)[([]/.test(pattern) ? ['To search for ( or [ itself, set literal.'] : []),
    ...(softWrapped && isLongPhrase
      ? ['In a PDF or a mail, a match spans about three lines at most: try fewer words.']
      : []),
  ];
}

function encodingHints({ query: { pattern, encoding } }: FileSearch, { lines }: ListingPage): string[] {
  if (lines.some((line) => line.includes('\uFFFD'))) {
    return [`\uFFFD can stand for bytes that are not valid ${encoding ?? 'utf-8'}: try another encoding.`];
  }
  if (!/\P{ASCII}/u.test(pattern)) return [];
  return [
    encoding && encoding !== 'utf-8'
      ? 'For files in utf-8, search without encoding too.'
      : 'For files in windows-1252 or the like, give encoding.',
  ];
}

/** Calls `onFile` for each text file and document that matches, in no order. A document comes with its `matches`. */
async function searchFiles(
  search: FileSearch,
  window: LineWindow,
  onFile: (file: MatchingFile & { matches?: LineMatch[] }) => void,
): Promise<Findings> {
  const total = { files: 0, lines: 0 };
  let softWrapped = false;
  const add: typeof onFile = (file) => {
    total.files++;
    total.lines += file.lines;
    onFile(file);
  };
  const documents = await countMatchingFiles(search, add);
  const left = await searchDocuments(search, documents, window, ({ summary, ...file }) => {
    search.unsearched.addDocument(file.key, summary);
    softWrapped ||= summary.softWrapped === true;
    if (file.lines > 0) add(file);
  });
  return { total, left, softWrapped };
}

async function pageOfFiles(search: FileSearch, { limit, cursor = '' }: SearchContentArgs): Promise<SearchPage> {
  const first = new TopK<MatchingFile>(limit + 1);
  const window = { after: { key: cursor, number: Infinity }, limit: 0, contextLines: 0 };
  const findings = await searchFiles(search, window, (file) => file.key > cursor && first.add(file));
  const { gap } = findings.left;
  const files = first.items().filter(({ key }) => !gap || key <= gap.after);
  return {
    ...findings,
    lines: files.slice(0, limit).map(({ key, lines }) => `${displayPath(search.scope.shownPath(key))}: ${lines}`),
    more: files.length > limit || gap !== undefined,
    cursorAfter: (index) => (gap && index + 1 >= files.length ? gap.after : files[index]!.key),
  };
}

async function pageOfMatches(
  search: FileSearch,
  { limit, cursor, contextLines }: SearchContentArgs,
): Promise<SearchPage> {
  const [, key, number] = /^(.*):(\d+)$/s.exec(cursor || ':0') ?? [];
  if (key === undefined) throw new ToolError('invalid_arguments', `${quote(cursor)} is not a cursor of this search.`);
  // One match past the limit shows that there is more, and the cursor's own file may hold no further match.
  const window = { after: { key, number: Number(number) }, limit: limit + 1, contextLines };
  const texts = new TopK<MatchingFile>(limit + 2);
  const files = new TopK<{ key: string }>(limit + 2 + MAX_FILES_NAMED);
  const first = new TopK<{ key: string; match: LineMatch; inDocument: boolean }>(limit + 1);
  const add = (matches: LineMatch[], inDocument: boolean): void => {
    for (const match of matches) first.add({ key: sortKey(match), match, inDocument });
  };
  const findings = await searchFiles(search, window, (file) => {
    if (file.key >= key) files.add({ key: file.key });
    if (file.matches) add(file.matches, true);
    else if (file.key >= key) texts.add(file);
  });
  const textKeys = texts.items().map((file) => file.key);
  add(await findMatchingLines(search, textKeys, window), false);

  const { gap } = findings.left;
  const found = first.items().filter(({ match }) => !gap || match.key < gap.before);
  const matches = found.map(({ match }) => match);
  const blockOf = ({ key, lines }: LineMatch, index: number): string => {
    const placed = lines.map(({ label, number, matches, text }) => `${label ?? number}${matches ? ':' : '-'}${text}`);
    if (key === matches[index - 1]?.key) return placed.join('\n');
    return `${index > 0 ? '\n' : ''}${displayPath(search.scope.shownPath(key))}\n${placed.join('\n')}`;
  };
  return {
    ...findings,
    showsDocuments: found.slice(0, limit).some(({ inDocument }) => inDocument),
    lines: matches.slice(0, limit).map(blockOf),
    more: matches.length > limit || gap !== undefined,
    rest(shown) {
      const later = files.items().filter((file) => file.key > (matches[shown - 1]?.key ?? ''));
      const names = later.slice(0, MAX_FILES_NAMED).map((file) => quote(search.scope.shownPath(file.key)));
      const more = names.length > 0 ? `, next in ${names.join(', ')}; filesOnly lists every file` : '';
      return `There is more${more}.`;
    },
    cursorAfter: (index) =>
      gap && index + 1 >= matches.length ? `${gap.before}:0` : `${matches[index]!.key}:${matches[index]!.number}`,
  };
}

/** Orders matches by file, then by line. */
function sortKey({ key, number }: LineMatch): string {
  return `${key}\0${String(number).padStart(16, '0')}`;
}
