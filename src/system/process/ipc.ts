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

/** A call's way to the `onMessage` of whoever made it. */
export interface ParentChannel<Message> {
  tell: (message: Message) => void;
  /** Resolves with what `onMessage` returns, or rejects with what it throws. */
  ask: (message: Message) => Promise<unknown>;
}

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

/** The child's half of `ProcessPool`, for a `NAME.entry.ts` file. A `ToolError` reaches the caller as one. */
export function serveCalls<Request, Reply, Message = never>(
  handle: (request: Request, parent: ParentChannel<Message>) => Reply | Promise<Reply>,
): void {
  const send: (message: ToParent) => void = process.send!.bind(process);
  const waiting = new Map<number, (outcome: Outcome) => void>();
  let questions = 0;

  const parentOf = (call: number): ParentChannel<Message> => ({
    tell: (message) => send({ kind: 'message', call, message }),
    ask: (message) =>
      new Promise<Outcome>((resolve) => {
        send({ kind: 'message', call, message, question: ++questions });
        waiting.set(questions, resolve);
      }).then(valueOf),
  });

  process.on('disconnect', () => process.exit());
  process.on('message', (received: ToChild) => {
    if (received.kind === 'answer') {
      waiting.get(received.question)?.(received.outcome);
      waiting.delete(received.question);
      return;
    }
    const { call, request } = received;
    void sendOutcome(
      () => handle(request as Request, parentOf(call)),
      (outcome) => send({ kind: 'reply', call, outcome }),
    );
  });
}
