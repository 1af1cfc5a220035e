import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { count, quote } from '../../core/text.js';
import { encodingOf } from '../../formats/text/decode.js';
import type { SearchContentArgs } from '../../generated/files.js';
import { Workspace } from '../../workspace/workspace.js';
import { displayPath, omissions, pageText, type ListingPage } from './listing/output.js';
import { findMatchingFiles, hasFileForGlob, type MatchingFiles } from './search/matching-files.js';
import { findMatchingLines, type LineMatch } from './search/matching-lines.js';
import { openTarget, type FileSearch } from './search/search-target.js';

type SearchPage = ListingPage & Pick<MatchingFiles, 'total'>;

export default async function searchContent(args: SearchContentArgs, context: CallContext): Promise<string> {
  const { host, signal } = context;
  const workspace = host.service(Workspace);
  const { path, glob, excludePatterns } = args;
  const encoding = args.encoding ? encodingOf(new Uint8Array(), args.encoding).name : undefined;
  const target = await openTarget(workspace, path, args);
  const search = { host, signal, glob, excludePatterns, query: { ...args, encoding }, ...target };
  const { total, ...page } = await (args.filesOnly ? pageOfFiles(search, args) : pageOfMatches(search, args));

  const totals = `${count(total.lines, 'matching line')} in ${count(total.files, 'file')}.`;
  const notes = [
    ...(total.files > 0 ? [totals] : await noMatchHints(search)),
    ...omissions(search.scope, search.only === undefined && !args.includeIgnored),
    ...encodingHints(search, page),
  ];
  return pageText({ ...page, notes }, context);
}

async function noMatchHints(search: FileSearch): Promise<string[]> {
  if (search.only === undefined && !(await hasFileForGlob(search))) {
    return ['No file fits the glob. Write one as in *.{js,ts} or src/**; to leave files out, use excludePatterns.'];
  }
  const { pattern, literal } = search.query;
  return [
    ...(!literal && /(?<!\\)[([]/.test(pattern) ? ['To search for ( or [ itself, set literal.'] : []),
    ...(search.only === undefined ? ['Binary files and documents such as PDFs are not searched.'] : []),
  ];
}

function encodingHints({ query: { pattern, encoding } }: FileSearch, { lines }: ListingPage): string[] {
  if (lines.some((line) => line.includes('\uFFFD'))) {
    return [`\uFFFD can stand for bytes that are not valid ${encoding ?? 'utf-8'}: try another encoding.`];
  }
  return !encoding && /\P{ASCII}/u.test(pattern) ? ['For files in windows-1252 or the like, give encoding.'] : [];
}

async function pageOfFiles(search: FileSearch, { limit, cursor = '' }: SearchContentArgs): Promise<SearchPage> {
  const { first, total } = await findMatchingFiles(search, limit + 1, (key) => key > cursor);
  return {
    total,
    lines: first.slice(0, limit).map(({ key, lines }) => `${displayPath(search.scope.shownPath(key))}: ${lines}`),
    more: first.length > limit,
    cursorAfter: (index) => first[index]!.key,
  };
}

async function pageOfMatches(
  search: FileSearch,
  { limit, cursor, contextLines }: SearchContentArgs,
): Promise<SearchPage> {
  const [, key, number] = /^(.*):(\d+)$/s.exec(cursor || ':0') ?? [];
  if (key === undefined) throw new ToolError('invalid_arguments', `${quote(cursor)} is not a cursor of this search.`);
  // The cursor's own file may hold no further match, and one match past the limit shows that there is more.
  const { first, total } = await findMatchingFiles(search, limit + 2, (other) => other >= key);
  const matches = await findMatchingLines(search, {
    keys: first.map((file) => file.key),
    after: { key, number: Number(number) },
    limit: limit + 1,
    contextLines,
  });
  const blockOf = ({ key, lines }: LineMatch, index: number): string => {
    const numbered = lines.map(({ number, matches, text }) => `${number}${matches ? ':' : '-'}${text}`).join('\n');
    if (key === matches[index - 1]?.key) return numbered;
    return `${index > 0 ? '\n' : ''}${displayPath(search.scope.shownPath(key))}\n${numbered}`;
  };
  return {
    total,
    lines: matches.slice(0, limit).map(blockOf),
    more: matches.length > limit,
    cursorAfter: (index) => `${matches[index]!.key}:${matches[index]!.number}`,
  };
}
