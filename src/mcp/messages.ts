import {
  isJSONRPCErrorResponse,
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResultResponse,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
} from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../core/errors.js';
import { isObject, nestsDeeperThan } from '../core/json.js';
import { limits } from '../core/limits.js';
import { formatBytes } from '../core/text.js';
import { errorCodes, ErrorResponse } from './errors.js';

export type Incoming = JSONRPCMessage | ErrorResponse;

const MAPS_IN_PARAMS = ['arguments', 'capabilities', '_meta'];

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function refuseTooLong(): ErrorResponse {
  return new ErrorResponse(
    errorCodes.invalidRequest,
    `The message is over the limit of ${formatBytes(limits.messageBytes)}.`,
  );
}

export function isRequest(message: JSONRPCMessage): message is JSONRPCRequest {
  return 'method' in message && 'id' in message;
}

/** The request that `message` cancels, if it is a cancellation. */
export function cancelledId(message: JSONRPCMessage): RequestId | undefined {
  if (!('method' in message) || message.method !== 'notifications/cancelled') return undefined;
  return message.params?.requestId as RequestId | undefined;
}

/** From 2026-07-28 on there is no handshake, and each request names its revision. */
export function namesItsRevision(message: JSONRPCMessage): boolean {
  return revisionOf(message) !== undefined;
}

export function revisionOf(message: JSONRPCMessage): unknown {
  return 'method' in message ? message.params?._meta?.['io.modelcontextprotocol/protocolVersion'] : undefined;
}

/** Whether it opens a subscription, which has no reply for as long as it lasts. */
export function isListen(message: JSONRPCMessage): message is JSONRPCRequest & { method: 'subscriptions/listen' } {
  return isRequest(message) && message.method === 'subscriptions/listen';
}

/** One message or a batch of them. Blank input is `undefined`. */
export function parseMessages(bytes: Uint8Array): Incoming | Incoming[] | undefined {
  let value: unknown;
  try {
    const text = utf8.decode(bytes);
    if (text.trim() === '') return undefined;
    value = JSON.parse(text);
  } catch (error) {
    return new ErrorResponse(errorCodes.parse, `A message must be JSON in UTF-8. ${messageOf(error)}`);
  }
  if (!Array.isArray(value)) return check(value);
  if (value.length === 0 || value.length > limits.batchMessages) {
    return new ErrorResponse(errorCodes.invalidRequest, `A batch must hold 1 to ${limits.batchMessages} messages.`);
  }
  return value.map(check);
}

/** Go's clients send an empty map as null, and PHP's and Lua's as an empty list. */
function isEmptyMap(value: unknown): boolean {
  return value === null || (Array.isArray(value) && value.length === 0);
}

function check(value: unknown): Incoming {
  if (!isObject(value)) return new ErrorResponse(errorCodes.invalidRequest, 'A message must be a JSON object.');
  const { jsonrpc, method } = value;
  const id = typeof value.id === 'string' || typeof value.id === 'number' ? value.id : null;
  const invalid = (message: string): ErrorResponse => new ErrorResponse(errorCodes.invalidRequest, message, id);
  if (nestsDeeperThan(limits.messageDepth, value)) {
    return invalid(`The message is nested deeper than the limit of ${limits.messageDepth} levels.`);
  }
  if (jsonrpc !== '2.0') return invalid('A message needs "jsonrpc": "2.0".');
  if (typeof method !== 'string') {
    return isJSONRPCResultResponse(value) || isJSONRPCErrorResponse(value)
      ? value
      : invalid('A request needs a "method".');
  }
  const params = isEmptyMap(value.params) ? undefined : value.params;
  if (isObject(params)) for (const key of MAPS_IN_PARAMS) if (isEmptyMap(params[key])) params[key] = {};
  // Rebuilt from the known members, as the SDK silently drops a message that has any other.
  const message = { jsonrpc, method, ...(params !== undefined && { params }) };
  if (!('id' in value)) return isJSONRPCNotification(message) ? message : invalid('"params" must be an object.');
  if (typeof id !== 'string' && !Number.isSafeInteger(id)) return invalid('"id" must be a string or an integer.');
  const request = { ...message, id };
  // Only `_meta` can still be at fault in an object of params, and the SDK's check is costly.
  if ((isObject(params) && !('_meta' in params)) || isJSONRPCRequest(request)) return request as JSONRPCRequest;
  return new ErrorResponse(
    errorCodes.invalidParams,
    '"params" must be an object, with a well-formed "_meta" if any.',
    id,
  );
}
