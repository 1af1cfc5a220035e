export type ErrorCode =
  | 'invalid_arguments'
  | 'not_found'
  | 'denied'
  | 'conflict'
  | 'too_large'
  | 'unsupported'
  | 'encrypted'
  | 'rate_limited'
  | 'timeout'
  | 'cancelled'
  | 'unavailable'
  | 'failed';

/** A failure that the caller can understand or fix. Anything else that is thrown is a bug. */
export class ToolError extends Error {
  readonly code: ErrorCode;
  /** What would work instead, as a sentence. */
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string, hint?: string) {
    super(message);
    this.code = code;
    this.hint = hint;
  }

  get explanation(): string {
    return this.hint ? `${this.message} ${this.hint}` : this.message;
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof ToolError) return error.explanation;
  return error instanceof Error ? error.message : String(error);
}

/** For the log of a bug. */
export function stackOf(error: unknown): string {
  return String(error instanceof Error ? error.stack : error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** For a system call whose failure means only that there is nothing to find or to do. */
export function attempt<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return undefined;
  }
}
