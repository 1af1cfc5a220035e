import { sendOutcome, valueOf, type Outcome, type ToChild, type ToParent } from './messages.js';

/** A call's way to the `onMessage` of whoever made it. */
export interface Parent<Message> {
  tell: (message: Message) => void;
  /** Resolves with what `onMessage` returns, or rejects with what it throws. */
  ask: (message: Message) => Promise<unknown>;
}

/** The child's half of `ProcessPool`, for a `NAME.entry.ts` file. A `ToolError` reaches the caller as one. */
export function serveCalls<Request, Reply, Message = never>(
  handle: (request: Request, parent: Parent<Message>) => Reply | Promise<Reply>,
): void {
  const send: (message: ToParent) => void = process.send!.bind(process);
  const waiting = new Map<number, (outcome: Outcome) => void>();
  let questions = 0;

  const parentOf = (call: number): Parent<Message> => ({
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
