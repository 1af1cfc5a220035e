import { ToolError } from '../../../core/errors.js';
import type { Host } from '../../../core/host.js';
import { isObject } from '../../../core/json.js';
import { quote } from '../../../core/text.js';
import { HttpClient, type HttpResponse } from '../../../system/http/client.js';
import { UnexpectedReply } from './fields.js';
import { Upstream, type Cached, type UpstreamOptions } from './upstream.js';

interface WeatherApiOptions extends UpstreamOptions {
  key: { variable: string; parameter: string; hint: string };
}

export interface Endpoint {
  /** The environment variable that overrides `origin`. */
  variable: string;
  origin: string;
  path: string;
}

type QueryParameters = Record<string, string | number | undefined>;

export function envSetting({ env }: Host, variable: string): string | undefined {
  return env[variable]?.trim() || undefined;
}

/** A client for a provider's JSON API: it builds URLs, adds the API key, and turns failures into `ToolError`s. */
export class WeatherApi {
  readonly #host: Host;
  readonly #options: WeatherApiOptions;
  readonly #key: string | undefined;
  readonly #upstream: Upstream;

  constructor(host: Host, options: WeatherApiOptions) {
    this.#host = host;
    this.#options = options;
    this.#key = envSetting(host, options.key.variable);
    this.#upstream = new Upstream(host.service(HttpClient), options);
  }

  get<T>(
    endpoint: Endpoint,
    parameters: QueryParameters,
    parse: (json: unknown) => T,
    signal: AbortSignal,
    cost = 1,
  ): Promise<Cached<T>> {
    const url = this.#urlOf(endpoint);
    for (const [name, value] of Object.entries({ ...parameters, [this.#options.key.parameter]: this.#key })) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    return this.#upstream.get({ url, read: (response) => this.#read(response, parse, endpoint), cost, signal });
  }

  #urlOf({ variable, origin, path }: Endpoint): URL {
    const url = URL.parse((envSetting(this.#host, variable) ?? origin).replace(/\/+$/, '') + path);
    if (url?.protocol.startsWith('http')) return url;
    throw new ToolError('failed', `${variable} is not an http: or https: URL.`, `Set it like ${origin}, or unset it.`);
  }

  #read<T>(response: HttpResponse, parse: (json: unknown) => T, { variable }: Endpoint): T {
    const { name } = this.#options;
    const json = parseJson(response.body);
    if (response.status !== 200) throw this.#refusal(response, json, variable);
    const hint = `Try again later. If it goes on, check ${variable} and any proxy or sign-in page on the network.`;
    // Open-Meteo reports an error in mid-reply as plain text, with status 200.
    if (json === undefined) throw new ToolError('unavailable', `${name}'s reply was cut off or is not JSON.`, hint);
    try {
      return parse(json);
    } catch (error) {
      if (!(error instanceof UnexpectedReply)) throw error;
      throw new ToolError('failed', `${name} sent an unexpected reply: ${error.message}.`, hint);
    }
  }

  #refusal({ status, headers }: HttpResponse, json: unknown, variable: string): ToolError {
    const { name, key } = this.#options;
    const reason = this.#reasonIn(json);
    const detail = `(status ${status}${reason && `: ${quote(reason)}`})`;
    if (status === 429) {
      const seconds = Number(headers['retry-after']);
      const isTransient = seconds <= 2 || /concurrent/i.test(reason);
      const hint = seconds > 0 ? `Try again in ${seconds} s.` : 'Wait before you try again.';
      return new ToolError(
        isTransient ? 'unavailable' : 'rate_limited',
        `${name}'s rate limit was reached ${detail}.`,
        hint,
      );
    }
    if (status >= 500 || status === 408) {
      return new ToolError('unavailable', `${name} is unavailable ${detail}.`, 'Try again in a few minutes.');
    }
    if (status === 401 || /api.?key/i.test(reason) || (status === 403 && this.#key)) {
      return new ToolError(
        'denied',
        `${name} did not accept the API key ${detail}.`,
        `Check ${key.variable}. ${key.hint}`,
      );
    }
    const hint = status === 400 ? 'Check the arguments.' : `Check ${variable} and any proxy.`;
    return new ToolError('failed', `${name} refused the request ${detail}.`, hint);
  }

  /** The provider's error message, with the API key redacted: the message may echo the request's URL. */
  #reasonIn(json: unknown): string {
    const reason = isObject(json) ? (json.reason ?? json.message) : undefined;
    if (typeof reason !== 'string') return '';
    const label = `\${${this.#options.key.variable}}`;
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
