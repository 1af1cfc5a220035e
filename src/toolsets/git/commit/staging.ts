import { describeChange, SUBMODULE_COMMITS_ONLY, type DiffCommand } from '../output/patch.js';
import { toBuffer, type Bytes } from '../plumbing/bytes.js';
import type { Git } from '../plumbing/git.js';
import type { Entry } from '../plumbing/status.js';
import type { View } from '../repository/file-view.js';

/** A file's mode and id, before and after a change. Where there is no file, the mode is 000000. */
export interface Staged {
  status: string;
  before: string;
  after: string;
  name: Bytes;
}

/** Takes each file as it is in the work tree. With `dryRun`, its contents are not stored. */
export async function stage(git: Git, changes: Entry[], dryRun: boolean): Promise<void> {
  // Deletions first: a folder may have taken a file's place.
  const gone = changes.filter(({ unstaged }) => unstaged === 'D');
  const present = changes.filter(({ kind, unstaged }) => kind === 'untracked' || /[^.D]/.test(unstaged));
  const update = async (options: string[], entries: Entry[]): Promise<void> => {
    const names = toBuffer(entries.map(({ name }) => `${name}\0`).join(''));
    if (entries.length > 0) await git.text(['update-index', ...options, '-z', '--stdin'], names);
  };
  await update(['--force-remove'], gone);
  await update(['--add', '--replace', ...(dryRun ? ['--info-only'] : [])], present);
}

/** What a plumbing diff command finds. */
export async function differences(git: Git, [command, ...operands]: DiffCommand): Promise<Staged[]> {
  const found: Staged[] = [];
  let fields: string[] | undefined;
  const options = ['--raw', '-r', '-z', '--no-renames', '--no-abbrev', SUBMODULE_COMMITS_ONLY];
  await git.each([command, ...options, ...operands], '\0', (record) => {
    if (fields) {
      const [oldMode, mode, oldId, id, status] = fields;
      found.push({ before: `${oldMode} ${oldId}`, after: `${mode} ${id}`, status: status!, name: record });
    }
    fields = fields ? undefined : record.slice(1).split(' ');
  });
  return found;
}

/** Puts `made` into the index as they are after their change, and `undone` as they were before it. */
export async function setEntries(git: Git, made: Staged[], undone: Staged[] = []): Promise<void> {
  const entries = [
    ...undone.map(({ before, name }) => `${before}\t${name}\0`),
    ...made.map(({ after, name }) => `${after}\t${name}\0`),
  ];
  await git.text(['update-index', '-z', '--index-info'], toBuffer(entries.join('')));
}

export function describeStaged(files: Staged[], view: View): string[] {
  return files.filter(({ name }) => view.shows(name)).map(({ status, name }) => describeChange(status, [name], view));
}

export function onIndex(git: Git, file: string): Git {
  return git.with({ env: { GIT_INDEX_FILE: file }, overrides: { 'core.splitIndex': 'false' } });
}
