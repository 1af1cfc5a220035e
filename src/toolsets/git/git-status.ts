import type { CallContext } from '../../core/operation.js';
import type { GitStatusArgs } from '../../generated/git.js';
import { Workspace } from '../../workspace/workspace.js';
import { Page } from './output/line-pager.js';
import { describeChange } from './output/patch.js';
import { readStatus, type Entry, type Status } from './plumbing/status.js';
import type { View } from './repository/file-view.js';
import { openRepository, refuseMissing, underWay } from './repository/repository.js';

export default async function gitStatus({ path, offset }: GitStatusArgs, context: CallContext): Promise<string> {
  const repository = await openRepository(path, context);
  const { root, git, view } = repository;
  const options = ['--ahead-behind', '--renames', '--untracked-files=normal'];
  const status = await readStatus(git, [...options, ...view.pathspecs(path.real)]);
  if (status.entries.length === 0) refuseMissing(path, context.host.service(Workspace));

  const page = new Page(offset, context);
  page.add(describeBranch(status));
  const operation = underWay(repository);
  if (operation) page.add(`A ${operation} is in progress.`);
  const clean = path.real === root ? 'No changes: the work tree is clean.' : `No changes in ${path.shown}.`;
  if (status.entries.length === 0) page.add(clean);
  const conflictsFirst = status.entries.toSorted(
    (a, b) => Number(b.kind === 'conflict') - Number(a.kind === 'conflict'),
  );
  conflictsFirst.some((entry) => page.addAll(describeEntry(entry, view)).isFull);
  return page.addAll(view.withheldNote).text();
}

function describeBranch({ head, branch, upstream, distance: [ahead, behind] = [] }: Status): string {
  if (!head) return `On branch ${branch}, with no commits yet.`;
  if (!branch) return `HEAD is detached at ${head.slice(0, 10)}.`;
  if (!upstream) return `On branch ${branch}.`;
  if (ahead === undefined) return `On branch ${branch}, whose upstream ${upstream} is gone.`;
  if (ahead === '0' && behind === '0') return `On branch ${branch}, up to date with ${upstream}.`;
  return `On branch ${branch}, ${ahead} ahead of and ${behind} behind ${upstream}.`;
}

function describeEntry({ kind, staged, unstaged, name, was }: Entry, view: View): string[] {
  if (!view.shows(name) || (was && !view.shows(was))) {
    view.withhold(name);
    return [];
  }
  if (kind !== 'changed') return [`${kind}: ${view.shown(name)}`];
  const describe = (where: string, status: string): string[] =>
    status === '.'
      ? []
      : [`${where} ${describeChange(status, was && /[RC]/.test(status) ? [was, name] : [name], view)}`];
  return [...describe('staged', staged), ...describe('unstaged', unstaged)];
}
