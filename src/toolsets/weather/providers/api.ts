import { ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import { isObject } from '../../../core/json.js';
import { quote } from '../../../core/text.js';
import { HttpClient, type HttpResponse } from '../../../system/http/client.js';
import { UnexpectedReply } from './fields.js';
import { Upstream, type Aged, type UpstreamRules } from './upstream.js';

export interface ApiRules extends UpstreamRules {
  key: { variable: string; parameter: string; hint: string };
}

export interface Endpoint {
  /** The variable that replaces the origin. */
  variable: string;
  origin: string;
  path: string;
}

type Parameters = Record<string, string | number | undefined>;

export function setting({ env }: Host, variable: string): string | undefined {
  return env[variable]?.trim() || undefined;
}

/** What the providers' JSON services have in common: an origin, a key, and ways to fail. */
export class Api {
  readonly #host: Host;
  readonly #rules: ApiRules;
  readonly #key: string | undefined;
  readonly #upstream: Upstream;

  constructor(host: Host, rules: ApiRules) {
    this.#host = host;
    this.#rules = rules;
    this.#key = setting(host, rules.key.variable);
    this.#upstream = new Upstream(host.service(HttpClient), rules);
  }

  get<T>(
    endpoint: Endpoint,
    parameters: Parameters,
    parse: (json: unknown) => T,
    signal: AbortSignal,
    cost = 1,
  ): Promise<Aged<T>> {
    const url = this.#urlOf(endpoint);
    for (const [name, value] of Object.entries({ ...parameters, [this.#rules.key.parameter]: this.#key })) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    return this.#upstream.get({ url, read: (response) => this.#read(response, parse, endpoint), cost, signal });
  }

  #urlOf({ variable, origin, path }: Endpoint): URL {
    const url = URL.parse((setting(this.#host, variable) ?? origin).replace(/\/+$/, '') + path);
    if (url?.protocol.startsWith('http')) return url;
    throw new ToolError('failed', `${variable} is not an http: or https: URL.`, `Set it like ${origin}, or unset it.`);
  }

  #read<T>(response: HttpResponse, parse: (json: unknown) => T, { variable }: Endpoint): T {
    const { name } = this.#rules;
    const json = parseJson(response.body);
    if (response.status !== 200) throw this.#refusal(response, json, variable);
    const hint = `Try again later. If it goes on, check ${variable} and any proxy or sign-in page on the network.`;
    // Open-Meteo reports a fault in mid-reply as plain text, under status 200.
    if (json === undefined) throw new ToolError('unavailable', `${name}'s reply was cut off or is not JSON.`, hint);
    try {
      return parse(json);
    } catch (error) {
      if (!(error instanceof UnexpectedReply)) throw error;
      throw new ToolError('failed', `${name} sent an unexpected reply: ${error.message}.`, hint);
    }
  }

  #refusal({ status, headers }: HttpResponse, json: unknown, variable: string): ToolError {
    const { name, key } = this.#rules;
    const reason = this.#reasonIn(json);
    const told = `(status ${status}${reason && `: ${quote(reason)}`})`;
    if (status === 429) {
      const seconds = Number(headers['retry-after']);
      const passes = seconds <= 2 || /concurrent/i.test(reason);
      const hint = seconds > 0 ? `Try again in ${seconds} s.` : 'Wait before you try again.';
      return new ToolError(passes ? 'unavailable' : 'rate_limited', `${name}'s rate limit was reached ${told}.`, hint);
    }
    if (status >= 500 || status === 408) {
      return new ToolError('unavailable', `${name} is unavailable ${told}.`, 'Try again in a few minutes.');
    }
    if (status === 401 || /api.?key/i.test(reason) || (status === 403 && this.#key)) {
      return new ToolError(
        'denied',
        `${name} did not accept the API key ${told}.`,
        `Check ${key.variable}. ${key.hint}`,
      );
    }
    const hint = status === 400 ? 'Check the arguments.' : `Check ${variable} and any proxy.`;
    return new ToolError('failed', `${name} refused the request ${told}.`, hint);
  }

  /** The provider's own words, which may repeat the URL with its key. */
  #reasonIn(json: unknown): string {
    const reason = isObject(json) ? (json.reason ?? json.message) : undefined;
    if (typeof reason !== 'string') return '';
    const label = `\${${this.#rules.key.variable}}`;
    const withoutUrl = reason.replace(/(appid|apikey)(=|%3D)[^\s&]+/gi, `$1=${label}`);
    return this.#key ? withoutUrl.replaceAll(this.#key, label) : withoutUrl;
  }
}

function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}
