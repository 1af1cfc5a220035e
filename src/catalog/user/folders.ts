import { count } from '../../core/text.js';
import type { Host } from '../../io/host.js';
import type { Catalog } from '../catalog.js';
import { withoutClashes } from './clashes.js';
import { LoadedFile } from './load.js';
import { findPlaces } from './places.js';
import { formatProblem, type Problem } from './problems.js';

const POLL_MS = { least: 200, most: 600 };
const MOST_WARNINGS = 10;

interface Versions {
  /** As it is on the disk. */
  latest: LoadedFile;
  /** The last that had no error, which is the one in the catalog. */
  good?: LoadedFile;
}

/** Keeps the catalog in step with the `--tools` folders. */
export class ToolFolders {
  readonly #catalog: Catalog;
  readonly #host: Host;
  readonly #warns: boolean;
  #files = new Map<string, Versions>();
  #folderProblems: Problem[] = [];
  #told = new Set<string>();
  #closed = false;

  /** Errors are always logged, and warnings if `warns`. */
  constructor(catalog: Catalog, host: Host, { warns }: { warns: boolean }) {
    this.#catalog = catalog;
    this.#host = host;
    this.#warns = warns;
    host.onClose(() => (this.#closed = true));
    this.#scan();
  }

  /**
   * Polls, which costs a `stat` a file. Watchers miss folders that do not exist yet, links that are turned elsewhere,
   * and changes on network or container mounts.
   */
  watch(wait = POLL_MS.least): void {
    setTimeout(() => {
      if (this.#closed) return;
      const started = performance.now();
      this.#scan();
      this.watch(Math.min(POLL_MS.most, Math.max(POLL_MS.least, (performance.now() - started) * 100)));
    }, wait).unref();
  }

  #scan(): void {
    const { places, problems } = findPlaces(this.#host.settings.toolFolders);
    const before = this.#files;
    let changed = JSON.stringify(problems) !== JSON.stringify(this.#folderProblems);
    this.#folderProblems = problems;
    this.#files = new Map();
    for (const place of places) {
      const known = before.get(place.file);
      before.delete(place.file);
      const isCurrent = known !== undefined && !known.latest.inputs.changed;
      this.#files.set(place.file, isCurrent ? known : this.#take(new LoadedFile(place, this.#host), known?.good));
      changed ||= !isCurrent;
    }
    for (const [file, { good }] of before) {
      good?.retire();
      this.#host.workspace.protect(file, []);
    }
    if (changed || before.size > 0) this.#publish();
  }

  /** An edit takes the place of a good version only once it has been examined. */
  #take(latest: LoadedFile, good: LoadedFile | undefined): Versions {
    const { file } = latest.place;
    this.#host.workspace.protect(file, new Set([...latest.guarded, ...(good?.guarded ?? [])]));
    if (!good) return { latest, good: latest.entries && latest };
    const versions: Versions = { latest, good };
    const adopt = (): void => {
      if (this.#closed || this.#files.get(file) !== versions) return;
      if (latest.entries) {
        good.retire();
        versions.good = latest;
        this.#host.workspace.protect(file, latest.guarded);
      }
      this.#publish();
    };
    latest.examine().then(adopt, (error: Error) => this.#host.log.warn(`${file} hit a bug: ${error.stack}`));
    return versions;
  }

  #publish(): void {
    const all = [...this.#files.values()];
    const { entries, problems: clashes } = withoutClashes(
      all.flatMap(({ good }) => good ?? []),
      this.#catalog.builtin,
    );
    this.#catalog.setUserEntries(entries);
    const inFiles = all.flatMap(({ latest, good }) =>
      latest.problems.map((problem) =>
        good && !problem.warning ? { ...problem, fix: `${problem.fix} The last good version stays in use.` } : problem,
      ),
    );
    this.#tell([...this.#folderProblems, ...inFiles, ...clashes]);
  }

  /** Logs each problem once, for as long as it lasts. */
  #tell(problems: Problem[]): void {
    const fresh = problems.filter((problem) => !this.#told.has(formatProblem(problem)));
    this.#told = new Set(problems.map(formatProblem));
    const warnings = this.#warns ? fresh.filter(({ warning }) => warning) : [];
    const { log } = this.#host;
    for (const problem of [...fresh.filter(({ warning }) => !warning), ...warnings.splice(0, MOST_WARNINGS)]) {
      log.warn(formatProblem(problem));
    }
    if (warnings.length > 0) log.warn(`"pegboard check" shows ${count(warnings.length, 'more warning')}.`);
  }
}
