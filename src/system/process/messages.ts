import { ToolError, type ErrorCode } from '../../core/errors.js';

/** How a piece of work ended, in a form that can cross to another process. */
export type Outcome =
  { value: unknown } | { error: { message: string; stack?: string; code?: ErrorCode; hint?: string } };

/** `call` numbers a child's calls, so that what a finished call still sends reaches no later one. */
export type ToChild =
  { kind: 'call'; call: number; request: unknown } | { kind: 'answer'; question: number; outcome: Outcome };

export type ToParent =
  | { kind: 'reply'; call: number; outcome: Outcome }
  | { kind: 'message'; call: number; message: unknown; question?: number };

/** Runs `work` and sends how it ended. A value that cannot be sent, such as a function, becomes the failure. */
export async function sendOutcome(work: () => unknown, send: (outcome: Outcome) => void): Promise<void> {
  try {
    send({ value: await work() });
  } catch (thrown) {
    const { message, stack } = thrown instanceof Error ? thrown : new Error(String(thrown));
    const error = thrown instanceof ToolError ? { message, code: thrown.code, hint: thrown.hint } : { message, stack };
    send({ error });
  }
}

export function valueOf(outcome: Outcome): unknown {
  if ('value' in outcome) return outcome.value;
  const { message, stack, code, hint } = outcome.error;
  throw code ? new ToolError(code, message, hint) : Object.assign(new Error(message), { stack });
}
