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
