import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import type { GitDiffArgs } from '../../generated/git.js';
import { addChanges } from './changes.js';
import type { Context } from './context.js';
import { Page } from './page.js';
import { openRepository, type Repository } from './repository.js';
import { rangeOf } from './revisions.js';

export default async function gitDiff(args: GitDiffArgs, context: Context): Promise<string> {
  const repository = await openRepository(args.path, context);
  const page = new Page(args.offset, context);
  await addChanges(await comparison(args, repository), args.summary, repository, page);
  return page.text(args.staged || args.revision ? 'No changes.' : 'No changes to tracked files.');
}

async function comparison({ revision, staged }: GitDiffArgs, repository: Repository): Promise<[string, ...string[]]> {
  const { git, head, emptyTree } = repository;
  const range = revision ? await rangeOf(revision, repository) : undefined;
  if (!range?.from) return ['diff-index', ...(staged ? ['--cached'] : []), range?.to ?? head ?? emptyTree];
  if (staged) throw new ToolError('invalid_arguments', '"staged" cannot go with a range, which compares two commits.');
  if (!range.symmetric) return ['diff-tree', range.from, range.to];
  const base = (await git.attempt(['merge-base', range.from, range.to])).stdout.toString().trim();
  if (!base) throw new ToolError('not_found', `The two sides of ${quote(revision)} have no commit in common.`);
  return ['diff-tree', base, range.to];
}
