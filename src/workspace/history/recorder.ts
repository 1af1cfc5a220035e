import { isInside, noteName } from '../paths.js';
import type { VersionStore } from '../store/versions.js';
import { keyOf, newCallId, type Journal, type OutcomeRecord, type Step, type StepRecord } from './journal.js';

/** Who makes a change, and with which tool. */
export type Origin = Pick<StepRecord, 'tool' | 'caller'>;

type Intent = Omit<StepRecord, keyof Origin | 'call' | 'time' | 'undoes'>;

/** Writes one call's steps to the journal. */
export class Recorder {
  /** The steps that are done, oldest first. */
  readonly done: Step[] = [];
  /** The steps that are being taken back. Their paths do not overlap. */
  readonly undoing = new Set<StepRecord>();
  readonly #journal: Journal;
  readonly #versions: VersionStore;
  readonly #origin: Origin;
  readonly #open = new Set<StepRecord>();
  #call: string | undefined;
  #isComplete = true;

  constructor(journal: Journal, versions: VersionStore, origin: Origin) {
    this.#journal = journal;
    this.#versions = versions;
    this.#origin = origin;
  }

  get caller(): string {
    return this.#origin.caller;
  }

  /** The call's id, once it has a step. */
  get call(): string | undefined {
    return this.#call;
  }

  /** False if the journal could not be written. That stops no change, as deleting must work on a full disk. */
  get isComplete(): boolean {
    return this.#isComplete;
  }

  /** Call it before the path is touched, and `finish` once it has been. */
  begin(intent: Intent): StepRecord {
    const time = this.#versions.nextTime();
    const call = (this.#call ??= newCallId(time));
    const isFor = (real?: string): boolean => real !== undefined && isInside(intent.path, real);
    const undone = [...this.undoing].find(({ path, from }) => isFor(path) || isFor(from));
    const step = { call, ...this.#origin, time, ...intent, undoes: undone && keyOf(undone) };
    if (!this.#journal.append(time, step)) this.#isComplete = false;
    this.#open.add(step);
    return step;
  }

  /** `after` is for a step whose result was not known ahead. */
  finish(step: StepRecord, after?: string): void {
    noteName(step.path);
    this.#end(step, 'done', after);
    this.done.push({ ...step, after: after ?? step.after, isFinished: true });
  }

  /** For a step that left its path as it was. */
  abandon(step: StepRecord): void {
    this.#end(step, 'abandoned');
  }

  abandonUnfinished(): void {
    for (const step of this.#open) this.abandon(step);
  }

  #end(step: StepRecord, outcome: OutcomeRecord['outcome'], after?: string): void {
    this.#open.delete(step);
    this.#journal.append(step.time, { step: keyOf(step), outcome, after });
  }
}
