import { quote } from '../core/text.js';
import type { HttpOptions } from '../mcp/http/guard.js';
import { UsageError, type Flags, type FlagValues } from './flags.js';

const DEFAULTS = { host: '127.0.0.1', port: 3001, rate: 1000, streams: 1000, sessions: 1000, idleSeconds: 1800 };
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1)$/i;

export const httpFlags: Flags = {
  http: { help: 'Serve many clients over HTTP. They need PEGBOARD_TOKEN, which is made up and shown if unset.' },
  host: { value: 'ADDRESS', help: `With --http: where to listen. Default: ${DEFAULTS.host}.` },
  port: { value: 'N', help: `With --http: the port, or 0 for any free one. Default: ${DEFAULTS.port}.` },
  'no-auth': { help: 'With --http: ask for no token. Only on loopback.' },
  'allow-host': { value: 'NAME', repeatable: true, help: 'With --http: a name that clients reach the server by.' },
  'allow-origin': { value: 'URL', repeatable: true, help: 'With --http: a web origin whose pages may call it.' },
  'rate-limit': {
    value: 'N',
    help: `With --http: requests a second from one address, or 0. Default: ${DEFAULTS.rate}.`,
  },
  'max-streams': { value: 'N', help: `With --http: open event streams. Default: ${DEFAULTS.streams}.` },
  'max-sessions': { value: 'N', help: `With --http: sessions. Default: ${DEFAULTS.sessions}.` },
  'idle-seconds': { value: 'N', help: `With --http: when an idle session ends. Default: ${DEFAULTS.idleSeconds}.` },
  replica: { value: 'NAME', help: 'With --http: begins each session id, for a proxy to route by.' },
};

/** `token` is used unless the flags turn it off. */
export function readHttpOptions(flags: FlagValues, token: string): HttpOptions {
  // An empty host, as an unset variable leaves, would mean every address.
  const host = flags.text('host')?.replace(/^\[(.*)\]$/, '$1') || DEFAULTS.host;
  const noAuth = flags.isOn('no-auth');
  if (noAuth && !LOOPBACK.test(host)) {
    throw new UsageError(`--no-auth works only on loopback, such as 127.0.0.1, and not on ${quote(host)}.`);
  }
  if (!noAuth && !/^[ -~]+$/.test(token)) {
    throw new UsageError('PEGBOARD_TOKEN must be printable ASCII, as it travels in a header.');
  }
  const replica = flags.text('replica');
  if (replica !== undefined && !/^[\w-]{1,64}$/.test(replica)) {
    throw new UsageError(`--replica takes letters, digits, "-" and "_", not ${quote(replica)}.`);
  }
  return {
    host,
    port: flags.integer('port', 0, 65_535) ?? DEFAULTS.port,
    token: noAuth ? undefined : token,
    allowedHosts: flags.list('allow-host').map(hostName),
    allowedOrigins: flags.list('allow-origin').map(origin),
    requestsPerSecond: flags.integer('rate-limit', 0, 100_000) ?? DEFAULTS.rate,
    maxStreams: flags.integer('max-streams', 1, 100_000) ?? DEFAULTS.streams,
    maxSessions: flags.integer('max-sessions', 1, 100_000) ?? DEFAULTS.sessions,
    idleSeconds: flags.integer('idle-seconds', 1, 7 * 86_400) ?? DEFAULTS.idleSeconds,
    replica,
  };
}

function hostName(typed: string): string {
  const name = URL.parse(typed.includes('://') ? typed : `http://${typed}`)?.hostname;
  if (name && !/[*,]/.test(name)) return name;
  throw new UsageError(`--allow-host takes one name, such as mcp.example.com, not ${quote(typed)}.`);
}

function origin(typed: string): string {
  const url = URL.parse(typed);
  if (url?.host && !/[*,]/.test(url.host)) return `${url.protocol}//${url.host}`;
  throw new UsageError(`--allow-origin takes one origin, such as https://app.example.com, not ${quote(typed)}.`);
}
