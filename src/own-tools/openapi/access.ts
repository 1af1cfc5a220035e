import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/text.js';
import type { HttpSpec } from '../bindings/http/http.js';
import { listOf, objectOf, textOf, Unsupported, wordOf } from './document.js';
import type { Operation } from './operations.js';
import { HEADER_NAME } from './parameters.js';
import { shortHash, snakeCase } from './text.js';

export interface Api {
  document: JsonObject;
  /** What the name of each environment variable begins with. */
  envPrefix: string;
  /** In place of the document's servers. */
  baseUrl: string | undefined;
  /** The user's own, for every request. */
  headers: Record<string, string>;
}

type Credentials = Pick<HttpSpec, 'headers' | 'query' | 'basicAuth'>;

/** Not the title alone: a document that calls itself "GitHub" must not be handed the user's GITHUB_TOKEN. */
export function defaultEnvPrefix({ info, servers }: JsonObject): string {
  const title = wordOf(objectOf(info).title);
  const words = snakeCase(title)
    .split('_')
    .filter((word) => !/^(the|api|rest|openapi|swagger|s|v?\d*)$/.test(word));
  // Two APIs with titles in another script must not share a token either.
  return `OPENAPI_${words.slice(0, 3).join('_') || shortHash(title + textOf(objectOf(listOf(servers)[0]).url))}`.toUpperCase();
}

/** A variable, which falls back on the operation's server if that has a host. */
export function baseUrlOf({ own, shared }: Operation, { document, envPrefix, baseUrl }: Api): string {
  const [server] = [own, shared, document].flatMap(({ servers }) => listOf(servers));
  const { url, variables } = objectOf(server);
  const filled = textOf(url).replace(/\{([^{}]+)\}/g, (_, name: string) =>
    textOf(objectOf(objectOf(variables)[name]).default),
  );
  const known = baseUrl ?? filled;
  const fallback = isBaseUrl(known) ? `:-${new URL(known).href.replace(/\/+$/, '')}` : '';
  return `\${${envPrefix}_BASE_URL${fallback}}`;
}

export function isBaseUrl(text: string): boolean {
  return /^https?:\/\/[^/?#{}][^?#{}]*$/i.test(text) && URL.canParse(text);
}

/** Meets one of the operation's security requirements. One that needs no password is best, and one that is empty worst. */
export function credentialsOf({ own }: Operation, api: Api): Credentials {
  if (Object.keys(api.headers).some((name) => /^authorization$/i.test(name))) return {};
  const requirements = listOf(own.security ?? api.document.security).map((one) => Object.keys(objectOf(one)));
  const ways = requirements.map((names) => names.map((name) => schemeOf(name, api)));
  const usable = ways.filter((way): way is Credentials[] => !way.includes(undefined));
  const rank = (way: Credentials[]): number => (way.length === 0 ? 2 : way.some(({ basicAuth }) => basicAuth) ? 1 : 0);
  const [best] = usable.toSorted((a, b) => rank(a) - rank(b));
  if (!best && ways.length > 0)
    throw new Unsupported(`its security scheme ${quote(requirements[0]!.join())} is not supported`);
  return (best ?? []).reduce(
    (all, one) => ({
      ...all,
      ...one,
      headers: { ...all.headers, ...one.headers },
      query: { ...all.query, ...one.query },
    }),
    {},
  );
}

function schemeOf(key: string, { document, envPrefix }: Api): Credentials | undefined {
  const schemes = objectOf(objectOf(document.components).securitySchemes);
  const { type, scheme, in: place, name } = objectOf(schemes[key]);
  const variable = (ending: string): string => `\${${envPrefix}_${ending}}`;
  const kind = wordOf(wordOf(type) === 'http' ? scheme : type);
  if (kind === 'basic') return { basicAuth: { username: variable('USERNAME'), password: variable('PASSWORD') } };
  if (/^(bearer|oauth2|openidconnect)$/.test(kind))
    return { headers: { Authorization: `Bearer ${variable('TOKEN')}` } };
  if (kind !== 'apikey') return undefined;

  const isOnlyKey = Object.values(schemes).filter((one) => objectOf(one).type === type).length === 1;
  const value = variable(isOnlyKey ? 'API_KEY' : snakeCase(key).toUpperCase());
  if (wordOf(place) === 'query') return { query: { [textOf(name)]: value } };
  if (!HEADER_NAME.test(textOf(name))) return undefined;
  return { headers: wordOf(place) === 'cookie' ? { Cookie: `${textOf(name)}=${value}` } : { [textOf(name)]: value } };
}
