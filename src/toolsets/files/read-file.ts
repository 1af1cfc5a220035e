import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { Reply } from '../../core/result.js';
import { readContents, toContent } from '../../formats/contents.js';
import { parsePages } from '../../formats/page-ranges.js';
import type { ReadFileArgs } from '../../generated/files.js';

export default async function readFile(args: ReadFileArgs, context: CallContext): Promise<Reply> {
  const { path, head, tail, offset, limit = head, skipBytes, encoding, sheet, formulas, entry, as } = args;
  if ((head !== undefined && head !== limit) || (tail !== undefined && (offset || limit || skipBytes))) {
    throw new ToolError(
      'invalid_arguments',
      'These ranges disagree.',
      'Give "head", or "tail", or "offset" and "limit". Leave the others out, or set them to 0.',
    );
  }
  const pages = args.pages === undefined ? undefined : parsePages(String(args.pages));
  const options = { tail, offset, limit, skipBytes, encoding, pages, sheet, formulas, entry, as };
  return new Reply(toContent(await readContents(path, options, context, context.host)));
}
