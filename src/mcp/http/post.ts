import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import type { IncomingMessage } from 'node:http';
import { limits } from '../../core/limits.js';
import { errorCodes, ErrorResponse, HttpError } from '../errors.js';
import { parseMessages, refuseTooLong } from '../messages.js';
import type { Permit } from './admission.js';

/** A POST whose body has been read and checked. */
export interface Post {
  request: Request;
  body: JSONRPCMessage | JSONRPCMessage[];
  messages: JSONRPCMessage[];
  /** Whether the client asked for events by name. A wildcard, as curl sends, gets plain JSON. */
  acceptsEventStream: boolean;
  permit: Permit;
}

export async function readPost(request: Request, incoming: IncomingMessage, permit: Permit): Promise<Post> {
  const parsed =
    parseMessages(await readBody(incoming, permit)) ?? new ErrorResponse(errorCodes.parse, 'The body is empty.');
  const messages = Array.isArray(parsed) ? parsed : [parsed];
  const refusal = messages.find((message) => message instanceof ErrorResponse);
  if (refusal) throw new HttpError(400, refusal);
  // The SDKs insist on both headers, which a plain curl does not send. The guard has kept out forms on web pages.
  const { accept = '', 'content-type': type } = incoming.headers;
  const takesEvents = accept.includes('text/event-stream');
  if (!takesEvents || !accept.includes('application/json')) {
    request.headers.set('accept', 'application/json, text/event-stream');
  }
  if (type !== 'application/json') request.headers.set('content-type', 'application/json');
  return { request, body: parsed, messages, acceptsEventStream: takesEvents, permit } as Post;
}

function readBody(incoming: IncomingMessage, { holdBytes }: Permit): Promise<Buffer> {
  const refuseOverLimit = (bytes: number): void => {
    if (bytes > limits.messageBytes) throw new HttpError(413, refuseTooLong());
  };
  refuseOverLimit(Number(incoming.headers['content-length']));
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    incoming.on('data', function take(chunk: Buffer) {
      try {
        refuseOverLimit((bytes += chunk.length));
        holdBytes(chunk.length);
        chunks.push(chunk);
      } catch (refusal) {
        incoming.off('data', take).emit('error', refusal);
      }
    });
    incoming.on('end', () => resolve(Buffer.concat(chunks)));
    incoming.on('error', (error) =>
      reject(error instanceof HttpError ? error : new HttpError(400, 'The body was cut short.')),
    );
  });
}
