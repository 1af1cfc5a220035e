import { errorCodes } from '../errors.js';
import { Refusal } from '../messages.js';

/** Ends a request with an HTTP status, and a JSON-RPC error that says why. */
export class HttpRefusal extends Error {
  readonly response: Response;

  constructor(status: number, reason: string | Refusal, headers?: Record<string, string>) {
    const body = typeof reason === 'string' ? new Refusal(errorCodes.refused, reason) : reason;
    super(body.error.message);
    this.response = Response.json(body, { status, headers });
  }
}

export function tooBusy(limit: string): HttpRefusal {
  return new HttpRefusal(503, `The server is at its limit of ${limit}. Try again shortly.`, { 'retry-after': '1' });
}
