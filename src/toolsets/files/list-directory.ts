import { Pacer } from '../../core/concurrency.js';
import { count } from '../../core/text.js';
import type { ListDirectoryArgs } from '../../generated/files.js';
import type { Context } from './context.js';
import { detailsOf, listFolder } from './listing/listing.js';
import { entryLine, nameOf, pageText } from './listing/wording.js';

export default async function listDirectory(
  { path, details, sortBy, limit, cursor }: ListDirectoryArgs,
  context: Context,
): Promise<string> {
  const listing = { sortBy, limit, after: cursor };
  const { entries, total } = await listFolder(context.workspace, path, new Pacer(context.signal), listing);
  const detailed = details ?? sortBy !== 'name';
  const lines = entries.map((entry) => entryLine(nameOf(entry), entry) + (detailed ? detailsOf(path, entry) : ''));
  return pageText(
    {
      lines,
      none: 'No entries.',
      more: total > limit,
      cursorAfter: (index) => entries[index]!.key,
      rest: (shown) => `${count(total - shown, 'more entry', 'more entries')}.`,
    },
    context,
  );
}
