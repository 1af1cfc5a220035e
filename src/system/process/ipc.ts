import { parentPort } from 'node:worker_threads';
import { ToolError, type ErrorCode } from '../../core/errors.js';

/** A return value or a thrown error, in a form that can be sent over IPC. */
export type Settled =
  { value: unknown } | { error: { message: string; stack?: string; code?: ErrorCode; hint?: string } };

/** `call` is a sequence number, so that a late message from a finished call never reaches the next call. */
export type ToChild =
  { kind: 'call'; call: number; request: unknown } | { kind: 'response'; requestId: number; result: Settled };

export type ToParent =
  | { kind: 'reply'; call: number; result: Settled }
  | { kind: 'retire'; call: number }
  | { kind: 'message'; call: number; message: unknown; requestId?: number };

/** How a call in the child reaches the `onMessage` of its caller in the parent. */
export interface ParentChannel<Message> {
  /** Sends a message without waiting for a response. */
  tell: (message: Message) => void;
  /** Resolves with what `onMessage` returns, or rejects with what it throws. */
  ask: (message: Message) => Promise<unknown>;
  /** Asks for this worker to be ended after the call, and not used again. */
  retire: () => void;
}

/**
 * Runs `work` and sends its value or error. A value that cannot be serialized, such as a function, becomes an error.
 */
export async function sendSettled(work: () => unknown, send: (result: Settled) => void): Promise<void> {
  try {
    send({ value: await work() });
  } catch (thrown) {
    const { message, stack } = thrown instanceof Error ? thrown : new Error(String(thrown));
    const error = thrown instanceof ToolError ? { message, code: thrown.code, hint: thrown.hint } : { message, stack };
    send({ error });
  }
}

export function unwrapSettled(result: Settled): unknown {
  if ('value' in result) return result.value;
  const { message, stack, code, hint } = result.error;
  throw code ? new ToolError(code, message, hint) : Object.assign(new Error(message), { stack });
}

/** The worker's half of a `WorkerPool`, for a `NAME.entry.ts` file. A `ToolError` reaches the caller as one. */
export function serveCalls<Request, Reply, Message = never>(
  handle: (request: Request, parent: ParentChannel<Message>) => Reply | Promise<Reply>,
): void {
  const send: (message: ToParent) => void = parentPort?.postMessage.bind(parentPort) ?? process.send!.bind(process);
  const waiting = new Map<number, (result: Settled) => void>();
  let lastRequestId = 0;

  const parentOf = (call: number): ParentChannel<Message> => ({
    tell: (message) => send({ kind: 'message', call, message }),
    ask: (message) =>
      new Promise<Settled>((resolve) => {
        send({ kind: 'message', call, message, requestId: ++lastRequestId });
        waiting.set(lastRequestId, resolve);
      }).then(unwrapSettled),
    retire: () => send({ kind: 'retire', call }),
  });

  process.on('disconnect', () => process.exit());
  (parentPort ?? process).on('message', (received: ToChild) => {
    if (received.kind === 'response') {
      waiting.get(received.requestId)?.(received.result);
      waiting.delete(received.requestId);
      return;
    }
    const { call, request } = received;
    void sendSettled(
      () => handle(request as Request, parentOf(call)),
      (result) => send({ kind: 'reply', call, result }),
    );
  });
}
