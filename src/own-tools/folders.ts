import { Semaphore } from '../core/concurrency.js';
import type { Entries, Source } from '../core/entries.js';
import { stackOf } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { count } from '../core/text.js';
import { Workspace } from '../workspace/workspace.js';
import { formatDiagnostic, type FileDiagnostic } from './diagnostics.js';
import { withoutClashes } from './loading/conflicts.js';
import { EXAMINED_AT_ONCE, LoadedFile } from './loading/loaded-file.js';
import type { FoundPrograms } from './loading/referenced-code.js';
import { scanToolFolders, type Listing } from './loading/scan.js';

const POLL_MS = { least: 100, most: 400 };
const MAX_WARNINGS = 10;

interface Versions {
  /** As it is on the disk. */
  latest: LoadedFile;
  /** The last that had no error, which is the one in the catalog. */
  good?: LoadedFile;
}

/** The catalog's source for the `--tools` folders. */
export class ToolFolders implements Source {
  entries: Entries = { tools: [], prompts: [], resources: [] };
  readonly #builtin: Entries;
  readonly #host: Host;
  readonly #warns: boolean;
  readonly #examining = new Semaphore(EXAMINED_AT_ONCE);
  #files = new Map<string, Versions>();
  #listing: Listing = scanToolFolders([]);
  #told = new Set<string>();
  #closed = false;
  #changed: (() => void) | undefined;

  /** A file whose name `builtin` has is left out. Errors are always logged, and warnings if `warns`. */
  constructor(host: Host, builtin: Entries, { warns }: { warns: boolean }) {
    this.#builtin = builtin;
    this.#host = host;
    this.#warns = warns;
    host.onClose(() => (this.#closed = true));
    this.#scan();
  }

  watch(changed: () => void): void {
    this.#changed = changed;
    this.#poll();
  }

  /**
   * Polls, which costs a `stat` a file. Watchers miss folders that do not exist yet, links that are turned elsewhere,
   * and changes on network or container mounts.
   */
  #poll(wait = POLL_MS.least): void {
    setTimeout(() => {
      if (this.#closed) return;
      const started = performance.now();
      this.#scan();
      this.#poll(Math.min(POLL_MS.most, Math.max(POLL_MS.least, (performance.now() - started) * 100)));
    }, wait).unref();
  }

  #scan(): void {
    const listing = scanToolFolders(this.#host.settings.toolFolders);
    const before = this.#files;
    let changed = JSON.stringify(listing.problems) !== JSON.stringify(this.#listing.problems);
    const programs: FoundPrograms = new Map();
    this.#listing = listing;
    this.#host.service(Workspace).protect('tool folders', listing.folders);
    this.#files = new Map();
    for (const place of listing.places) {
      const known = before.get(place.file);
      before.delete(place.file);
      const isCurrent = known !== undefined && !known.latest.inputs.changed;
      this.#files.set(
        place.file,
        isCurrent ? known : this.#take(new LoadedFile(place, this.#host, programs), known?.good),
      );
      changed ||= !isCurrent;
    }
    for (const { good } of before.values()) good?.retire();
    if (changed || before.size > 0) this.#publish();
  }

  /** An edit takes the place of a good version only once it has been examined. */
  #take(latest: LoadedFile, good: LoadedFile | undefined): Versions {
    const { file } = latest.place;
    if (!good) return { latest, good: latest.entries && latest };
    const versions: Versions = { latest, good };
    const adopt = (): void => {
      const isOutdated = this.#closed || this.#files.get(file) !== versions;
      // The process that examined a tool in use takes its next call. One edit may reach hundreds that are not in use.
      if (isOutdated || !latest.entries || !good.wasCalled) latest.retire();
      if (isOutdated) return;
      if (latest.entries) {
        good.retire();
        versions.good = latest;
      }
      this.#publish();
    };
    this.#examining
      .run(() => latest.examine())
      .then(adopt, (error: unknown) => this.#host.log.warn(`${file} hit a bug: ${stackOf(error)}`));
    return versions;
  }

  #protect(files: LoadedFile[]): void {
    // The protection of a folder covers its plain files, at far less cost than finding where each leads.
    const named = files.flatMap(({ guarded }) => guarded).filter((file) => !this.#listing.plainFiles.has(file));
    this.#host.service(Workspace).protect('code that tools name', new Set(named));
  }

  #publish(): void {
    const all = [...this.#files.values()];
    this.#protect(all.flatMap(({ latest, good = latest }) => [latest, good]));
    const { entries, problems: clashes } = withoutClashes(
      all.flatMap(({ good }) => good ?? []),
      this.#builtin,
    );
    this.entries = entries;
    this.#changed?.();
    const inFiles = all.flatMap(({ latest, good }) =>
      latest.problems.map((problem) =>
        good && !problem.warning ? { ...problem, fix: `${problem.fix} The last good version stays in use.` } : problem,
      ),
    );
    this.#tell([...this.#listing.problems, ...inFiles, ...clashes]);
  }

  /** Logs each problem once, for as long as it lasts. */
  #tell(problems: FileDiagnostic[]): void {
    const fresh = problems.filter((problem) => !this.#told.has(formatDiagnostic(problem)));
    this.#told = new Set(problems.map(formatDiagnostic));
    const warnings = this.#warns ? fresh.filter(({ warning }) => warning) : [];
    const { log } = this.#host;
    for (const problem of [...fresh.filter(({ warning }) => !warning), ...warnings.splice(0, MAX_WARNINGS)]) {
      log.warn(formatDiagnostic(problem));
    }
    if (warnings.length > 0) log.warn(`"pegboard check" shows ${count(warnings.length, 'more warning')}.`);
  }
}
