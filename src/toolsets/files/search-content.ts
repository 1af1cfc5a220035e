import { ToolError } from '../../core/errors.js';
import { count, quote } from '../../core/text.js';
import type { SearchContentArgs } from '../../generated/files.js';
import {
  findMatchingFiles,
  hasFileForGlob,
  type FileSearch,
  type MatchingFiles,
} from '../../io/browsing/matching-files.js';
import { findMatchingLines, type Match } from '../../io/browsing/matching-lines.js';
import { openTarget } from '../../io/browsing/search-target.js';
import { omissions, pageText, spell, type Page } from '../../io/browsing/wording.js';
import { encodingOf } from '../../io/reading/decode.js';
import type { Context } from './context.js';

type Found = Page & Pick<MatchingFiles, 'total'>;

export default async function searchContent(args: SearchContentArgs, context: Context): Promise<string> {
  const { host, workspace, signal } = context;
  const { path, glob, excludePatterns } = args;
  const encoding = args.encoding ? encodingOf(new Uint8Array(), args.encoding).name : undefined;
  const target = await openTarget(workspace, path, args);
  const search = { host, signal, glob, excludePatterns, query: { ...args, encoding }, ...target };
  const { total, ...page } = await (args.filesOnly ? pageOfFiles(search, args) : pageOfMatches(search, args));

  const notes = omissions(search.scope, search.only === undefined && !args.includeIgnored);
  if (total.files > 0) notes.unshift(`${count(total.lines, 'matching line')} in ${count(total.files, 'file')}.`);
  else if (search.only === undefined) notes.unshift(await whyNone(search));
  if (page.lines.some((line) => line.includes('\uFFFD'))) {
    notes.push(`\uFFFD can stand for bytes that are not valid ${encoding ?? 'utf-8'}: try another encoding.`);
  } else if (!encoding && /[^\p{ASCII}]/u.test(args.pattern)) {
    notes.push('Files in a legacy encoding, such as windows-1252, match this pattern only if encoding names it.');
  }
  return pageText({ ...page, lines: page.lines.length > 0 ? page.lines : ['No matches.'], notes }, context);
}

async function whyNone(search: FileSearch): Promise<string> {
  if (await hasFileForGlob(search)) return 'Binary files and documents such as PDFs are not searched.';
  return 'No file fits the glob. Write one as in *.{js,ts} or src/**; to leave files out, use excludePatterns.';
}

async function pageOfFiles(search: FileSearch, { limit, cursor = '' }: SearchContentArgs): Promise<Found> {
  const { first, total } = await findMatchingFiles(search, limit + 1, (key) => key > cursor);
  return {
    total,
    lines: first.slice(0, limit).map(({ key, lines }) => `${spell(search.scope.shownPath(key))}: ${lines}`),
    more: first.length > limit,
    cursorAfter: (index) => first[index]!.key,
  };
}

async function pageOfMatches(search: FileSearch, { limit, cursor, contextLines }: SearchContentArgs): Promise<Found> {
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
  const blockOf = ({ key, lines }: Match, index: number): string => {
    const numbered = lines.map(({ number, matches, text }) => `${number}${matches ? ':' : '-'}${text}`).join('\n');
    if (key === matches[index - 1]?.key) return numbered;
    return `${index > 0 ? '\n' : ''}${spell(search.scope.shownPath(key))}\n${numbered}`;
  };
  return {
    total,
    lines: matches.slice(0, limit).map(blockOf),
    more: matches.length > limit,
    cursorAfter: (index) => `${matches[index]!.key}:${matches[index]!.number}`,
  };
}
