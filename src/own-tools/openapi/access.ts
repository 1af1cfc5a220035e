import type { JsonObject } from '../../core/json.js';
import { quote } from '../../core/text.js';
import type { HttpSpec } from '../bindings/keys.js';
import { keywordOf, listOf, objectOf, stringOf, UnsupportedFeature } from './document.js';
import type { ApiOperation } from './operations.js';
import { HEADER_NAME } from './parameters.js';
import { shortHash, snakeCase } from './text.js';

export interface ApiOptions {
  document: JsonObject;
  /** What the name of each environment variable begins with. */
  envPrefix: string;
  /** Overrides the document's `servers`. */
  baseUrl: string | undefined;
  /** From `--header`, sent with every request. */
  headers: Record<string, string>;
}

type Credentials = Pick<HttpSpec, 'headers' | 'query' | 'basicAuth'>;

/** The prefix begins with OPENAPI_, so that a document titled "GitHub" is not handed the user's GITHUB_TOKEN. */
export function defaultEnvPrefix({ info, servers }: JsonObject): string {
  const title = keywordOf(objectOf(info).title);
  const words = snakeCase(title)
    .split('_')
    .filter((word) => !/^(the|api|rest|openapi|swagger|s|v?\d*)$/.test(word));
  // A title without Latin letters falls back on a hash, so that two such APIs do not share a token.
  return `OPENAPI_${words.slice(0, 3).join('_') || shortHash(title + stringOf(objectOf(listOf(servers)[0]).url))}`.toUpperCase();
}

/** A `${…_BASE_URL}` reference, which defaults to the operation's server if that is an absolute URL. */
export function baseUrlOf(
  { definition, pathItem }: ApiOperation,
  { document, envPrefix, baseUrl }: ApiOptions,
): string {
  const [server] = [definition, pathItem, document].flatMap(({ servers }) => listOf(servers));
  const { url, variables } = objectOf(server);
  const filled = stringOf(url).replace(/\{([^{}]+)\}/g, (_, name: string) =>
    stringOf(objectOf(objectOf(variables)[name]).default),
  );
  const known = baseUrl ?? filled;
  const fallback = isBaseUrl(known) ? `:-${new URL(known).href.replace(/\/+$/, '')}` : '';
  return `\${${envPrefix}_BASE_URL${fallback}}`;
}

export function isBaseUrl(text: string): boolean {
  return /^https?:\/\/[^/?#{}][^?#{}]*$/i.test(text) && URL.canParse(text);
}

/**
 * Credentials for one of the operation's security requirements. Tokens and keys are preferred, then basic auth, then
 * none.
 */
export function credentialsOf({ definition }: ApiOperation, api: ApiOptions): Credentials {
  if (Object.keys(api.headers).some((name) => /^authorization$/i.test(name))) return {};
  const requirements = listOf(definition.security ?? api.document.security).map((one) => Object.keys(objectOf(one)));
  const alternatives = requirements.map((names) => names.map((name) => schemeOf(name, api)));
  const usable = alternatives.filter((alternative): alternative is Credentials[] => !alternative.includes(undefined));
  const rank = (alternative: Credentials[]): number =>
    alternative.length === 0 ? 2 : alternative.some(({ basicAuth }) => basicAuth) ? 1 : 0;
  const [best] = usable.toSorted((a, b) => rank(a) - rank(b));
  if (!best && alternatives.length > 0)
    throw new UnsupportedFeature(`its security scheme ${quote(requirements[0]!.join())} is not supported`);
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

function schemeOf(key: string, { document, envPrefix }: ApiOptions): Credentials | undefined {
  const schemes = objectOf(objectOf(document.components).securitySchemes);
  const { type, scheme, in: location, name } = objectOf(schemes[key]);
  const variable = (ending: string): string => `\${${envPrefix}_${ending}}`;
  const kind = keywordOf(keywordOf(type) === 'http' ? scheme : type);
  if (kind === 'basic') return { basicAuth: { username: variable('USERNAME'), password: variable('PASSWORD') } };
  if (/^(bearer|oauth2|openidconnect)$/.test(kind))
    return { headers: { Authorization: `Bearer ${variable('TOKEN')}` } };
  if (kind !== 'apikey') return undefined;

  const isOnlyKey = Object.values(schemes).filter((one) => objectOf(one).type === type).length === 1;
  const value = variable(isOnlyKey ? 'API_KEY' : snakeCase(key).toUpperCase());
  if (keywordOf(location) === 'query') return { query: { [stringOf(name)]: value } };
  if (!HEADER_NAME.test(stringOf(name))) return undefined;
  return {
    headers: keywordOf(location) === 'cookie' ? { Cookie: `${stringOf(name)}=${value}` } : { [stringOf(name)]: value },
  };
}
