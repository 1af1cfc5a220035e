import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/sdk/types.js';
import type { Readable, Writable } from 'node:stream';
import { limits } from '../../core/limits.js';
import { ErrorResponse } from '../errors.js';
import { cancelledId, isListen, isRequest, parseMessages, refuseTooLong, type Incoming } from '../messages.js';
import { LineSplitter, TOO_LONG, type Line } from './lines.js';

/** Requests handed to the server at once. It bounds the replies that are buffered for a client that reads slowly. */
const MAX_IN_FLIGHT = 4 * limits.runningCalls;
/** How far input is read ahead, so that a ping or a cancel gets through behind calls that wait their turn. */
const MAX_UNANSWERED_BYTES = 2 * limits.messageBytes;
/** Counted for each message in the backlog, however short, so that their number is bounded too. */
const MESSAGE_OVERHEAD_BYTES = 4096;

/** One line of input, until all its requests are answered. */
interface Exchange {
  isBatch: boolean;
  bytes: number;
  awaited: number;
  replies: Incoming[];
}

/**
 * Newline-delimited JSON-RPC. Unlike the SDK's transport it answers every bad line and batch, bounds how far it
 * reads ahead, and at end of input closes only once each request has its reply.
 */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #splitter = new LineSplitter(limits.messageBytes);
  /** The unanswered requests. A list for each id, as a careless client uses one twice. */
  readonly #unanswered = new Map<RequestId, { request: JSONRPCMessage; exchange: Exchange }[]>();
  readonly #inFlight = new Set<JSONRPCMessage>();
  /** Messages that wait, in order, until fewer are in flight. */
  readonly #backlog = new Set<JSONRPCMessage>();
  /** Requests of ours that the client has yet to answer. */
  readonly #questions = new Set<RequestId>();
  #unread: Line[] = [];
  #unansweredBytes = 0;
  #state: 'open' | 'ended' | 'closed' = 'open';

  constructor(input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
  }

  start(): Promise<void> {
    const end = (): void => {
      if (this.#state === 'open') this.#state = 'ended';
      this.#take(this.#splitter.end());
    };
    this.#input.on('data', (chunk: Buffer) => this.#take(this.#splitter.push(chunk)));
    this.#input.on('end', end).on('error', end);
    this.#output.on('drain', () => this.#serve()).on('error', () => void this.close());
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    if ('method' in message) {
      if ('id' in message) this.#questions.add(message.id);
      else this.#questions.delete(cancelledId(message)!);
      this.#write(message);
    } else if (!this.#settle(message.id, message)) {
      this.#write(message);
    }
    this.#serve();
    return Promise.resolve();
  }

  close(): Promise<void> {
    if (this.#state !== 'closed') {
      this.#state = 'closed';
      this.#input.pause();
      this.onclose?.();
    }
    return Promise.resolve();
  }

  #take(lines: Line[]): void {
    this.#unread = this.#unread.concat(lines);
    this.#serve();
  }

  #serve(): void {
    while (this.#state !== 'closed' && !this.#output.writableNeedDrain) {
      const [next] = this.#inFlight.size < MAX_IN_FLIGHT ? this.#backlog : [];
      if (next) this.#deliver(next);
      else if (this.#unread.length > 0 && this.#hasRoom()) this.#receive(this.#unread.shift()!);
      else break;
    }
    if (this.#state === 'closed') return;
    if (this.#unread.length > 0) this.#input.pause();
    else if (this.#state === 'open') this.#input.resume();
    else if (this.#unanswered.size === 0) void this.close();
    else this.#abandonQuestions();
  }

  #hasRoom(): boolean {
    return this.#unansweredBytes + this.#backlog.size * MESSAGE_OVERHEAD_BYTES < MAX_UNANSWERED_BYTES;
  }

  #receive(line: Line): void {
    if (line === TOO_LONG) return this.#write(refuseTooLong());
    const parsed = parseMessages(line);
    if (!parsed) return;
    const isBatch = Array.isArray(parsed);
    // `awaited` starts at 1 for the loop below, so that an early reply cannot finish a batch that is half admitted.
    const exchange: Exchange = { isBatch, bytes: line.length, awaited: 1, replies: [] };
    this.#unansweredBytes += exchange.bytes;
    for (const message of isBatch ? parsed : [parsed]) {
      if (message instanceof ErrorResponse) exchange.replies.push(message);
      else this.#admit(message, exchange);
    }
    this.#countDown(exchange);
  }

  #admit(message: JSONRPCMessage, exchange: Exchange): void {
    if (isRequest(message)) {
      // A subscription gets no reply for as long as it lasts.
      if (!isListen(message)) {
        this.#unanswered.set(message.id, [...(this.#unanswered.get(message.id) ?? []), { request: message, exchange }]);
        exchange.awaited++;
      }
      if (message.method === 'ping') this.onmessage?.(message);
      else this.#backlog.add(message);
    } else if (!('method' in message)) {
      this.#questions.delete(message.id!);
      this.onmessage?.(message);
    } else if (this.#settle(cancelledId(message))) {
      // The cancelled request gets no reply, and never starts if it was still in the backlog.
      this.onmessage?.(message);
    } else {
      this.#backlog.add(message);
    }
  }

  #deliver(message: JSONRPCMessage): void {
    this.#backlog.delete(message);
    if (isRequest(message) && !isListen(message)) this.#inFlight.add(message);
    this.onmessage?.(message);
  }

  #settle(id: RequestId | undefined, reply?: JSONRPCMessage): boolean {
    const waiting = this.#unanswered.get(id!);
    const oldest = waiting?.shift();
    if (!oldest) return false;
    if (waiting?.length === 0) this.#unanswered.delete(id!);
    this.#inFlight.delete(oldest.request);
    this.#backlog.delete(oldest.request);
    if (reply) oldest.exchange.replies.push(reply);
    this.#countDown(oldest.exchange);
    return true;
  }

  #countDown(exchange: Exchange): void {
    if (--exchange.awaited > 0) return;
    this.#unansweredBytes -= exchange.bytes;
    if (exchange.replies.length > 0) this.#write(exchange.isBatch ? exchange.replies : exchange.replies[0]);
  }

  /** No answer can come after end of input, so the calls that wait for one are told now. */
  #abandonQuestions(): void {
    for (const id of this.#questions) {
      this.#questions.delete(id);
      this.onmessage?.({ jsonrpc: '2.0', id, error: { code: -32000, message: 'The client closed its input.' } });
    }
  }

  #write(value: unknown): void {
    if (this.#state !== 'closed') this.#output.write(`${JSON.stringify(value)}\n`);
  }
}
