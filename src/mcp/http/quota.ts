import { tooBusy } from '../errors.js';

/** The reserve, and the most that a person may hold and still draw on it, as parts of the limit. */
const RESERVE = 1 / 4;
const SMALL_SHARE = 1 / 16;

/** A limit that everyone shares. Past it is a reserve for people who hold little, so that nobody can shut out the rest. */
export class Quota {
  readonly #limit: number;
  readonly #description: string;
  readonly #byPerson = new Map<string, number>();
  #total = 0;

  constructor(limit: number, description: string) {
    this.#limit = limit;
    this.#description = description;
  }

  get total(): number {
    return this.#total;
  }

  heldBy(person: string): number {
    return this.#byPerson.get(person) ?? 0;
  }

  /** Whether the person's share is small, with `more` added to it. */
  holdsLittle(person: string, more = 0): boolean {
    return this.heldBy(person) + more <= Math.ceil(this.#limit * SMALL_SHARE);
  }

  hasRoom(person: string, amount = 1): boolean {
    const reserve = this.holdsLittle(person, amount) ? Math.ceil(this.#limit * RESERVE) : 0;
    return this.#total + amount <= this.#limit + reserve;
  }

  /** Throws an `HttpError` if there is no room. */
  take(person: string, amount = 1): void {
    if (!this.hasRoom(person, amount)) throw tooBusy(this.#description);
    this.add(person, amount);
  }

  /** Counts what can no longer be refused. A negative amount is given back. */
  add(person: string, amount: number): void {
    const held = this.heldBy(person) + amount;
    this.#total += amount;
    if (held > 0) this.#byPerson.set(person, held);
    else this.#byPerson.delete(person);
  }
}
