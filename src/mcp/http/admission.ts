import type { ServerResponse } from 'node:http';
import { limits } from '../../core/limits.js';
import { count, formatBytes } from '../../core/text.js';
import type { Credential } from '../auth/credential.js';
import { Quota } from './quota.js';

const MAX_REQUESTS = 4096;
const MAX_BODY_BYTES = 4 * limits.messageBytes;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** One request's share of the limits, which it gives back when its response closes. */
export interface Permit {
  credential: Credential;
  /** Calls `end` once the response is complete or the client has gone. */
  onEnd: (end: () => void) => void;
  /** Counts one more message that the request carries. */
  holdRequest: () => void;
  holdBytes: (bytes: number) => void;
  /** Counts the request as a notification stream, which is owed no reply, and ends when its token expires. */
  holdStream: () => void;
  /** Keeps the share past the response, until the returned function is called. */
  retain: () => () => void;
}

/** Counts what is under way, and refuses what would take it past a limit. */
export class AdmissionControl {
  readonly #requests = new Quota(MAX_REQUESTS, count(MAX_REQUESTS, 'open request'));
  readonly #bodyBytes = new Quota(MAX_BODY_BYTES, `${formatBytes(MAX_BODY_BYTES)} of open requests`);
  readonly #streams: Quota;

  constructor(maxStreams: number) {
    this.#streams = new Quota(maxStreams, `${count(maxStreams, 'open stream')} (--max-streams)`);
  }

  /** Whether any request is owed a reply. */
  get isBusy(): boolean {
    return this.#requests.total > 0;
  }

  /** The response is cut off if its credential is revoked. */
  admit(response: ServerResponse, credential: Credential): Permit {
    const person = credential.identity.name;
    const onEnd = (end: () => void): void => (response.closed ? end() : void response.on('close', end));
    const cutOff = (): void => void response.destroy();
    let holders = 1;
    let heldRequests = 0;
    let heldBytes = 0;
    const release = (): void => {
      if (--holders > 0) return;
      this.#requests.add(person, -heldRequests);
      this.#bodyBytes.add(person, -heldBytes);
      heldBytes = 0;
    };
    const retain = (): (() => void) => {
      if (holders++ === 0) this.#requests.add(person, heldRequests);
      return release;
    };
    const holdRequest = (): void => {
      if (holders > 0) this.#requests.take(person);
      heldRequests++;
    };
    const holdBytes = (bytes: number): void => {
      if (holders === 0) return;
      this.#bodyBytes.take(person, bytes);
      heldBytes += bytes;
    };
    const holdStream = (): void => {
      this.#streams.take(person);
      onEnd(() => this.#streams.add(person, -1));
      heldRequests--;
      if (holders > 0) this.#requests.add(person, -1);
      if (credential.expiresAt === undefined) return;
      const expiry = setTimeout(cutOff, Math.min(MAX_TIMER_MS, Math.max(0, credential.expiresAt - Date.now())));
      onEnd(() => clearTimeout(expiry));
    };
    holdRequest();
    onEnd(release);
    onEnd(credential.onRevoke(cutOff));
    return { credential, onEnd, holdRequest, holdBytes, holdStream, retain };
  }
}
