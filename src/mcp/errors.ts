import { ToolError } from '../core/errors.js';
import { ErrorResponse } from './messages.js';

export const errorCodes = {
  parse: -32700,
  invalidRequest: -32600,
  invalidParams: -32602,
  internal: -32603,
  refused: -32000,
  resourceNotFound: -32002,
} as const;

/** A JSON-RPC error. The SDK's own class would put a prefix on the message. */
export class ProtocolError extends Error {
  readonly code: number;
  readonly data: unknown;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

const SERVER_FAULTS = new Set(['failed', 'timeout', 'unavailable']);

/** The JSON-RPC form of a failed request. */
export function asProtocolError(error: unknown): unknown {
  if (!(error instanceof ToolError)) return error;
  return new ProtocolError(
    SERVER_FAULTS.has(error.code) ? errorCodes.internal : errorCodes.invalidParams,
    error.explanation,
  );
}

export function malformedRequest(method: string, issues: { path: PropertyKey[]; message: string }[]): ProtocolError {
  const problems = issues.slice(0, 3).map(({ path, message }) => `${['params', ...path].join('.')}: ${message}`);
  return new ProtocolError(errorCodes.invalidParams, `Malformed ${method} request. ${problems.join('; ')}.`);
}

/** Ends a request with an HTTP status, and a JSON-RPC error that says why. */
export class HttpError extends Error {
  readonly response: Response;

  constructor(status: number, reason: string | ErrorResponse, headers?: Record<string, string>) {
    const body = typeof reason === 'string' ? new ErrorResponse(errorCodes.refused, reason) : reason;
    super(body.error.message);
    this.response = Response.json(body, { status, headers });
  }
}

export function tooBusy(limit: string): HttpError {
  return new HttpError(503, `The server is at its limit of ${limit}. Try again shortly.`, { 'retry-after': '1' });
}
