import { randomUUID } from 'node:crypto';
import { count } from '../../core/text.js';
import type { Credential } from '../auth/credential.js';
import { HttpError } from '../errors.js';
import type { Permit } from './admission.js';
import type { HttpOptions } from './options.js';
import { Quota } from './quota.js';
import type { StreamableTransport } from './streamable.js';

interface Session {
  transport: StreamableTransport;
  /** The name of whoever opened it. */
  person: string;
  stopWatchingCredential: () => void;
  openRequests: number;
  idleTimer: NodeJS.Timeout;
}

/** The clients that have made a handshake on `/mcp`, least recently heard from first. */
export class Sessions {
  readonly #options: HttpOptions;
  readonly #byId = new Map<string, Session>();
  readonly #quota: Quota;

  constructor(options: HttpOptions) {
    this.#options = options;
    this.#quota = new Quota(options.maxSessions, `${count(options.maxSessions, 'session')} (--max-sessions)`);
  }

  /** Returns its id. Many clients never end their session, so when all places are taken an idle one goes. */
  add(transport: StreamableTransport, credential: Credential): string {
    const { maxSessions, idleSeconds, replica } = this.#options;
    const person = credential.identity.name;
    const idle = this.#byId.size >= maxSessions ? this.#leastNeeded(person) : undefined;
    if (idle === undefined) this.#quota.take(person);
    else {
      this.end(idle);
      this.#quota.add(person, 1);
    }
    const id = replica ? `${replica}.${randomUUID()}` : randomUUID();
    const idleTimer = setTimeout(() => session.openRequests === 0 && this.end(id), idleSeconds * 1000);
    const session: Session = {
      transport,
      person,
      stopWatchingCredential: credential.onRevoke(() => this.end(id)),
      openRequests: 0,
      idleTimer,
    };
    this.#byId.set(id, session);
    return id;
  }

  /** The session stays for as long as this request is open, and for the idle time after it. */
  use(id: string, { onEnd, credential }: Permit): StreamableTransport {
    const session = this.#byId.get(id);
    if (session?.person !== credential.identity.name) throw unknownSession();
    this.#byId.delete(id);
    this.#byId.set(id, session);
    session.openRequests++;
    onEnd(() => {
      if (--session.openRequests === 0 && this.#byId.has(id)) session.idleTimer.refresh();
    });
    return session.transport;
  }

  end(id: string): void {
    const session = this.#byId.get(id);
    if (!session) return;
    this.#byId.delete(id);
    this.#quota.add(session.person, -1);
    clearTimeout(session.idleTimer);
    session.stopWatchingCredential();
    void session.transport.close();
  }

  endAll(): void {
    for (const id of this.#byId.keys()) this.end(id);
  }

  /** The longest idle session of whoever has most idle ones, so that a client in a loop pushes out only its own. */
  #leastNeeded(newcomer: string): string | undefined {
    // Its own may all have streams open, and so not be idle.
    const onlyOwn = this.#quota.heldBy(newcomer) > this.#options.maxSessions / 2;
    // People who hold few do not push each other out while the reserve has room.
    const sparesFew = this.#quota.hasRoom(newcomer);
    const idleByPerson = new Map<string, string[]>();
    let most: string[] = [];
    for (const [id, { person, openRequests }] of this.#byId) {
      if (openRequests > 0 || (onlyOwn && person !== newcomer)) continue;
      if (sparesFew && this.#quota.holdsLittle(person)) continue;
      const idle = idleByPerson.get(person) ?? [];
      idleByPerson.set(person, idle);
      if (idle.push(id) > most.length) most = idle;
    }
    return most[0];
  }
}

/** Another person's session gets the same answer as one that never was. */
export function unknownSession(): HttpError {
  return new HttpError(404, 'The session has ended, or belongs to another person or replica. Start a new one.');
}
