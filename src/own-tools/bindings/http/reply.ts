import { ToolError } from '../../../core/errors.js';
import type { Output } from '../../../core/result.js';
import { formatBytes } from '../../../core/text.js';
import { detectFormat, type DetectedFormat } from '../../../formats/registry.js';
import type { HttpResponse } from '../../../system/http/client.js';
import { cutText } from '../../long-results/cut.js';
import { isLarge, offload } from '../../long-results/offload.js';
import type { RunningCall } from '../binding.js';
import type { HttpSpec } from '../keys.js';
import { needsJson, NOT_JSON, readBody, type Body, type ReplyRules } from './body.js';

/** An error page is seldom worth a whole result. The rest of it can be asked for. */
const FAILURE_BYTES = 4000;

/** The headers that say that there is more, where it is, or when to ask for it. Others may hold credentials. */
const SHOWN_HEADERS =
  /^(link|(operation-)?location|retry-after|content-range|(x-)?((\w+-)?total(-?(count|pages|items|records|results|entries))?|(page|item|record|result)s?-count|next-(page|cursor)|has-more|pagination(-[\w-]+)?))$/;

/** It counts where the header names no charset (RFC 7303). One that is legible as ASCII cannot be UTF-16. */
const XML_ENCODING = /^<\?xml[^>]* encoding=["'](?!utf-16|unicode)([\w-]+)/i;

/** Converts a response to the tool's result. */
export async function readReply(response: HttpResponse, rules: ReplyRules, call: RunningCall): Promise<Output> {
  const status = statusOf(response);
  if (response.status >= 300) {
    const headers = shownHeaders(response).join('; ');
    const { text } = await bodyOf(response, {}, call);
    throw await failed(`The request failed with ${status}${headers && ` (${headers})`}.`, text, call);
  }
  noteHeaders(response, call);
  if (response.body.length === 0) return `${status}, with no content.`;
  const { found, type } = contentOf(response);
  if (found.kind !== 'text' && (found.kind !== 'binary' || !needsJson(rules))) {
    return (await import('../media.js')).readMedia(response.body, found, type, call.context);
  }
  const { text, note, problem } = await bodyOf(response, rules, call);
  if (problem) throw await failed(`The request got ${status}, but the reply ${problem}.`, text, call);
  if (note) call.note(note);
  return text;
}

/** Rejects if a 2xx reply is JSON that says, by the tool's rule, that it failed. */
export async function refuseFailure(
  response: HttpResponse,
  failure: HttpSpec['failure'],
  call: RunningCall,
): Promise<void> {
  const { text, problem } = await bodyOf(response, { failure }, call);
  if (problem === undefined || problem === NOT_JSON) return;
  throw await failed(`The request got ${statusOf(response)}, but the reply ${problem}.`, text, call);
}

export function noteHeaders(response: HttpResponse, call: RunningCall): void {
  for (const header of shownHeaders(response)) call.note(`[${header}]`);
}

export function statusOf({ status, statusText }: HttpResponse): string {
  return `HTTP ${status} ${statusText}`.trim();
}

function shownHeaders({ headers }: HttpResponse): string[] {
  return Object.entries(headers)
    .filter(([name]) => SHOWN_HEADERS.test(name))
    .map(([name, value]) => `${name.replace(/\b[a-z]/g, (letter) => letter.toUpperCase())}: ${String(value)}`);
}

function contentOf({ headers, body }: HttpResponse): { found: DetectedFormat; type: string; charset?: string } {
  const type = headers['content-type'] ?? 'binary data';
  const charset = (/charset="?([\w-]+)/i.exec(type) ?? XML_ENCODING.exec(body.toString('latin1', 0, 100)))?.[1];
  return { found: detectFormat(body, '', charset), type, charset };
}

async function bodyOf(response: HttpResponse, rules: ReplyRules, { context }: RunningCall): Promise<Body> {
  const { body } = response;
  const { found, type, charset } = contentOf(response);
  if (found.kind !== 'text') return { text: `[${formatBytes(body.length)} of ${type}]`, problem: NOT_JSON };
  return isLarge(body) ? offload(context.host, 'readBody', body, charset, rules) : readBody(body, charset, rules);
}

async function failed(summary: string, detail: string, call: RunningCall): Promise<ToolError> {
  const room = { ...call, maxBytes: Math.min(FAILURE_BYTES, call.maxBytes) };
  return new ToolError('failed', await cutText(`${summary}\n${detail.trim()}`.trim(), room));
}
