import { lstatSync } from 'node:fs';
import path from 'node:path';
import type { Pacer } from '../../../core/concurrency.js';
import { limits } from '../../../core/limits.js';
import { count, formatBytes } from '../../../core/text.js';
import type { ReplaceInFilesArgs } from '../../../generated/files.js';
import type { Fence } from '../../../workspace/fence.js';
import { globTest, type KeyTest } from '../../../workspace/globs.js';
import type { Workspace } from '../../../workspace/workspace.js';
import type { FolderEntry } from '../listing/folder.js';
import { sampleOf } from '../listing/output.js';
import { Scope } from '../listing/scope.js';
import { walk } from '../listing/walk.js';

/** How the result counts what was passed over for each reason. */
const WORDING = {
  document: (files: number) => count(files, 'document'),
  encoding: (files: number) => `${count(files, 'file')} in another encoding, which "encoding" must name`,
  lookalike: (files: number) =>
    `matches with curly quotes or decomposed accents, which "oldText" must have too, in ${count(files, 'file')}`,
  protected: (files: number) => `${count(files, 'matching file')} protected from changes`,
  tooLarge: (files: number) => `${count(files, 'file')} over ${formatBytes(limits.wholeFileBytes)}`,
  unreadable: (files: number) => count(files, 'unreadable entry', 'unreadable entries'),
  binary: (files: number) => count(files, 'binary file'),
  link: (files: number) => count(files, 'link or special file', 'links or special files'),
  ignored: (files: number) => `${count(files, 'entry', 'entries')} that git ignores, see includeIgnored`,
};

export type Reason = keyof typeof WORDING;

/** A search's scope, which also keeps count of what it leaves out. As in a search, a hidden entry never counts. */
export class ReplaceScope extends Scope {
  readonly #fence: Fence;
  /** The key of the one file that the caller named in place of a folder. */
  readonly #only: string | undefined;
  readonly #fitsGlob: KeyTest;
  readonly #excludes: KeyTest[];
  readonly #passedOver = new Map<Reason, Set<string>>();

  constructor(workspace: Workspace, fence: Fence, args: ReplaceInFilesArgs) {
    const { real } = args.path;
    const isFolder = lstatSync(real).isDirectory();
    super(workspace, fence.folders, isFolder ? real : path.dirname(real), args);
    this.#fence = fence;
    this.#only = isFolder ? undefined : path.basename(real);
    this.#fitsGlob = args.glob ? globTest(args.glob) : () => true;
    this.#excludes = (args.excludePatterns ?? []).map(globTest);
  }

  /** The keys of the files to search. */
  async files(pacer: Pacer): Promise<string[]> {
    if (this.#only !== undefined) return [this.#only];
    const wanted = ({ kind, key }: FolderEntry): boolean =>
      kind !== 'folder' && this.#fitsGlob(key) && this.includes(key);
    const entries = await walk(this, pacer, { wanted, limit: Infinity });
    for (const key of this.unreadable) this.passOver('unreadable', key);
    for (const { kind, key } of entries) if (kind !== 'file') this.passOver('link', key);
    return entries.filter(({ kind }) => kind === 'file').map(({ key }) => key);
  }

  override includes(key: string): boolean {
    if (super.includes(key)) return true;
    const isExcluded = /(^|\/)\.git\/?$/.test(key) || this.#excludes.some((excludes) => excludes(key));
    const isWanted = !isExcluded && (key.endsWith('/') || this.#fitsGlob(key));
    if (isWanted && this.#fence.protectionOf(this.realPath(key)) !== 'hidden') this.passOver('ignored', key);
    return false;
  }

  passOver(reason: Reason, key: string): void {
    this.#passedOver.set(reason, (this.#passedOver.get(reason) ?? new Set<string>()).add(key));
  }

  notes(): string[] {
    const counts = Object.entries(WORDING).flatMap(([reason, wording]) => {
      const keys = this.#passedOver.get(reason as Reason);
      return keys ? `${wording(keys.size)} (${sampleOf(keys, this)})` : [];
    });
    return counts.length > 0 ? [`Passed over: ${counts.join('; ')}.`] : [];
  }
}
