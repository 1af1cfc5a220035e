import type { SearchFilesArgs } from '../../generated/files.js';
import type { Entry } from '../../io/browsing/folder.js';
import { nameTest } from '../../io/browsing/globs.js';
import { Pace } from '../../io/browsing/pace.js';
import { openScope } from '../../io/browsing/scope.js';
import { walk } from '../../io/browsing/walk.js';
import { entryLine, omissions, pageText } from '../../io/browsing/wording.js';
import type { Context } from './context.js';

export default async function searchFiles(
  { path, pattern, limit, cursor, ...options }: SearchFilesArgs,
  context: Context,
): Promise<string> {
  const fits = nameTest(pattern);
  const scope = await openScope(context.workspace, path, options);
  const wanted = ({ key }: Entry): boolean => fits(key);
  const found = await walk(scope, new Pace(context), { wanted, limit: limit + 1, after: cursor });
  const lines = found.slice(0, limit).map((entry) => entryLine(scope.shownPath(entry.key), entry));
  return pageText(
    {
      lines: found.length > 0 ? lines : ['No matches.'],
      more: found.length > limit,
      cursorAfter: (index) => found[index]!.key,
      notes: omissions(scope),
    },
    context,
  );
}
