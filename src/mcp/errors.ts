import { ToolError } from '../core/errors.js';

export const errorCodes = {
  parse: -32700,
  invalidRequest: -32600,
  invalidParams: -32602,
  internal: -32603,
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

/** Throws the JSON-RPC form of a failed request. */
export function throwAsProtocolError(error: unknown): never {
  if (!(error instanceof ToolError)) throw error;
  throw new ProtocolError(
    SERVER_FAULTS.has(error.code) ? errorCodes.internal : errorCodes.invalidParams,
    error.explanation,
  );
}
