import { LRUCache } from 'lru-cache';
import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Identity } from '../../core/operation.js';
import { RateLimit } from '../../core/rate-limit.js';
import { count, quote } from '../../core/text.js';
import { HttpError } from '../errors.js';

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];
const MAX_ADDRESSES = 1000;

/** Digests have one length, so comparing them does not give away the token's. */
const digest = (text: string): Buffer => hash('sha256', text, 'buffer');

/** Checks each request's host, origin, token and rate. Each check throws an `HttpRefusal`. */
export class Guard {
  readonly #options: HttpOptions;
  readonly #owner: Identity;
  readonly #hosts: Set<string>;
  readonly #token: Buffer | undefined;
  readonly #rates: LRUCache<string, RateLimit>;

  constructor(options: HttpOptions, owner: Identity) {
    const { host, allowedHosts, token, requestsPerSecond: calls } = options;
    this.#options = options;
    this.#owner = owner;
    this.#hosts = new Set([...LOOPBACK_NAMES, host.toLowerCase(), ...allowedHosts]);
    this.#token = token === undefined ? undefined : digest(token);
    this.#rates = new LRUCache({ max: MAX_ADDRESSES, memoMethod: () => new RateLimit({ calls, perSeconds: 1 }) });
  }

  /** Against DNS rebinding and cross-site requests, by which a web page could reach a private address. */
  checkSource({ headers: { host = '', origin }, socket }: IncomingMessage): void {
    const name = host.toLowerCase().replace(/:\d+$/, '');
    const ownAddress = socket.localAddress?.replace(/^::ffff:/, '');
    if (!this.#hosts.has(name) && name.replace(/^\[(.*)\]$/, '$1') !== ownAddress) {
      throw new HttpError(403, `The host ${quote(name)} is not allowed. The server's --allow-host flag can name it.`);
    }
    if (origin === undefined || origin === `http://${host}` || this.#options.allowedOrigins.includes(origin)) return;
    throw new HttpError(
      403,
      `The origin ${quote(origin)} is not allowed. The server's --allow-origin flag can name it.`,
    );
  }

  authenticate({ headers: { authorization = '' } }: IncomingMessage): Identity {
    if (!this.#token) return this.#owner;
    const [, given] = /^Bearer +(.+)$/i.exec(authorization) ?? [];
    if (given !== undefined && timingSafeEqual(digest(given), this.#token)) return this.#owner;
    const message = given
      ? 'The bearer token is wrong.'
      : 'Send the token in the header "Authorization: Bearer TOKEN".';
    throw new HttpError(401, message, { 'www-authenticate': 'Bearer realm="pegboard"' });
  }

  checkRate({ socket }: IncomingMessage): void {
    const { requestsPerSecond } = this.#options;
    if (requestsPerSecond === 0 || this.#rates.memo(socket.remoteAddress ?? '').take() === 0) return;
    const limit = `${count(requestsPerSecond, 'request')} a second from one address (--rate-limit)`;
    throw new HttpError(429, `The server takes at most ${limit}.`, { 'retry-after': '1' });
  }
}

export interface HttpOptions {
  host: string;
  port: number;
  /** `undefined` lets anyone in. */
  token: string | undefined;
  /** Host names, in lower case and without a port. */
  allowedHosts: string[];
  allowedOrigins: string[];
  /** From one address. 0 is no limit. */
  requestsPerSecond: number;
  maxStreams: number;
  maxSessions: number;
  idleSeconds: number;
  /** Begins each session's id, for a proxy to route by. */
  replica: string | undefined;
}
