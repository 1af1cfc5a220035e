import { ToolError } from '../../core/errors.js';
import { findStrings, type JsonObject } from '../../core/json.js';
import { quote } from '../../core/text.js';
import { variablesIn } from '../../core/variables.js';
import type { HttpSpec } from '../bindings/keys.js';
import { literal } from '../placeholders.js';
import type { RequestInput } from './arguments.js';
import { keywordOf, listOf, objectOf, stringOf, UnsupportedFeature } from './document.js';
import type { ApiOperation } from './operations.js';
import { HEADER_NAME } from './parameters.js';
import { serverOf, type ServerOptions } from './servers.js';
import { plainText, snakeCase } from './text.js';

/** Names, in snake case, that mean a credential in a query or a header. */
const CREDENTIAL_NAME = /^(authorization|api_?(key|token|secret)|(access|auth|oauth|private)_?token|subscription_key)$/;
/** A header often has a vendor's name before that. In a query, such a name is more often a third party's key, and data. */
const CREDENTIAL_HEADER =
  /^(x_)?token$|(^|_)(api|app(lication)?|o?auth[a-z]*|access|bearer|dev|private|secret|subscription|user)_?(key|token|secret)$/;
/** Names that may as well mean data, such as a page's token, so their description decides. */
const AMBIGUOUS_NAME = /(^|_|api)(token|key|secret)$/;
const CREDENTIAL_DESCRIPTION =
  /^((an?|the|your|valid) )*auth(entication|orization)? (token|key)\b|^your (\S+ )?(api|access) (key|token)\b/i;
/** In a body or a path, "the API key" may be one that the operation acts on, so this counts only elsewhere. */
const KEY_DESCRIPTION = /^(\S+ ){0,2}(api|access)[ -]?(key|token)\b(?! (to|id)\b)/i;
const PASSWORD_NAME = /^(user_?)?(pass(word|wd)?|pwd)$/;
const PASSWORD_HEADER = /(?<!(^|_)new)_(pass(word|wd)|pwd)$/;
const OWN_PASSWORD_DESCRIPTION = /^your (?!new)(\S+ )?password\b|\b(to|for) (log ?in|sign ?in|authenticat)/i;
/** The last segment, in snake case, of the path of an operation that signs in. */
const SIGN_IN_PATH =
  /^((user_)?log_?(in|on)|sign_?in|auth(enticate)?|(get_)?(access_|auth_)?tokens?|sessions?)(_json)?$/;
/** Other ways to pass the token that the Authorization header carries. */
const BEARER_ALIAS = /^((access|oauth)_)?token$/;

export interface ApiOptions extends ServerOptions {
  document: JsonObject;
  /** What the name of each environment variable begins with. */
  envPrefix: string;
  /** The variables that this API's tools from an earlier import read. */
  variablesInUse: Set<string>;
  /** From `--auth`: the name or the kind of a security scheme. */
  auth?: string;
  /** From `--header`, sent with every request. */
  headers: Record<string, string>;
  /** Whether the API takes a password with its requests in general. See `takesPassword`. */
  takesPassword: boolean;
}

export type Credentials = Pick<HttpSpec, 'headers' | 'query' | 'basicAuth' | 'oauth2'>;

/** One way to satisfy a security scheme. */
interface SignIn {
  /** The scheme's name in the document. */
  scheme: string;
  kind: 'bearer' | 'client-credentials' | 'api-key' | 'basic';
  credentials: Credentials;
  /** Lower is better. A query string comes last, since servers and proxies log it. */
  rank: number;
}

/** A reference to one of the API's environment variables. */
export function variable({ envPrefix }: ApiOptions, ending: string, fallback = ''): string {
  return `\${${envPrefix}_${ending}${fallback && `:-${fallback}`}}`;
}

/** What `--auth` can choose from, as `name (kind)`. Throws if it names none of them. */
export function authChoices(operation: ApiOperation, api: ApiOptions): string[] {
  const all = allSignIns(operation, api);
  const choices = all.map(({ scheme, kind }) => `${plainText(scheme, 60)} (${kind})`);
  if (api.auth === undefined || all.some((one) => isChosen(one, api))) return choices;
  throw new ToolError(
    'not_found',
    `The document has no supported security scheme ${quote(api.auth)}.`,
    choices.length > 0
      ? `It has: ${choices.join(', ')}.`
      : "Give the header yourself, with --header 'Name: ${VARIABLE}'.",
  );
}

/**
 * Credentials for one of the operation's security requirements: the one that `--auth` names, or else the one that an
 * earlier import chose, or else the best ranked.
 */
export function credentialsOf(operation: ApiOperation, api: ApiOptions): Credentials {
  if (Object.keys(api.headers).some((name) => /^authorization$/i.test(name))) return {};
  const security = operation.definition.security ?? api.document.security;
  const preference = (signIns: SignIn[]): number => {
    if (signIns.length === 0) return Infinity;
    const isInUse = variablesIn(
      findStrings(
        signIns.map((one) => one.credentials),
        [],
      )
        .map(([text]) => text)
        .join(),
    ).every((name) => api.variablesInUse.has(name));
    const bonus = signIns.some((one) => isChosen(one, api)) ? 200 : 0;
    return Math.max(...signIns.map(({ rank }) => rank)) - bonus - (isInUse ? 100 : 0);
  };
  const bestOf = (alternatives: SignIn[][]): SignIn[] | undefined =>
    alternatives.toSorted((a, b) => preference(a) - preference(b))[0];

  // Some documents, such as Kubernetes', declare a scheme and never require it.
  if (security === undefined) {
    const isWanted = (one: SignIn): boolean => isChosen(one, api) || preference([one]) < 0;
    return (
      bestOf(
        allSignIns(operation, api)
          .filter(isWanted)
          .map((one) => [one]),
      )?.[0]?.credentials ?? {}
    );
  }
  const requirements = listOf(security).map((one) => Object.entries(objectOf(one)));
  const alternatives = requirements.map((schemes) =>
    schemes.map(([scheme, scopes]) => bestOf(signInsOf(scheme, scopes, operation, api).map((one) => [one]))?.[0]),
  );
  const best = bestOf(alternatives.filter((signIns): signIns is SignIn[] => !signIns.includes(undefined)));
  if (!best && requirements.length > 0) {
    throw new UnsupportedFeature(
      `its security scheme ${quote(requirements[0]!.map(([name]) => name).join())} is not supported`,
    );
  }
  return (best ?? []).reduce<Credentials>(
    (all, { credentials: one }) => ({
      ...all,
      ...one,
      headers: { ...all.headers, ...one.headers },
      query: { ...all.query, ...one.query },
    }),
    {},
  );
}

function isChosen({ scheme, kind }: SignIn, { auth }: ApiOptions): boolean {
  return auth !== undefined && [keywordOf(scheme), kind].includes(keywordOf(auth));
}

function schemesOf({ document }: ApiOptions): JsonObject {
  return objectOf(objectOf(document.components).securitySchemes);
}

function allSignIns(operation: ApiOperation, api: ApiOptions): SignIn[] {
  return Object.keys(schemesOf(api)).flatMap((scheme) => signInsOf(scheme, [], operation, api));
}

function signInsOf(scheme: string, scopes: unknown, operation: ApiOperation, api: ApiOptions): SignIn[] {
  const { type, scheme: httpScheme, in: location, name, flows } = objectOf(schemesOf(api)[scheme]);
  const signIn = (kind: SignIn['kind'], rank: number, credentials: Credentials): SignIn[] => [
    { scheme, kind, rank, credentials },
  ];
  const keyword = keywordOf(keywordOf(type) === 'http' ? httpScheme : type);
  if (keyword === 'basic') {
    return signIn('basic', 3, {
      basicAuth: { username: variable(api, 'USERNAME'), password: variable(api, 'PASSWORD') },
    });
  }
  if (/^(bearer|oauth2|openidconnect)$/.test(keyword)) {
    const bearer = signIn('bearer', 1, { headers: { Authorization: `Bearer ${variable(api, 'TOKEN')}` } });
    const { clientCredentials, ...userFlows } = objectOf(flows);
    if (!clientCredentials) return bearer;
    const tokenUrl = URL.parse(stringOf(objectOf(clientCredentials).tokenUrl), serverOf(operation, api) || undefined);
    const oauth2 = {
      tokenUrl: variable(api, 'TOKEN_URL', tokenUrl && /^https?:[^{}]*$/.test(tokenUrl.href) ? tokenUrl.href : ''),
      clientId: variable(api, 'CLIENT_ID'),
      clientSecret: variable(api, 'CLIENT_SECRET'),
      scope: literal(listOf(scopes).map(stringOf).join(' ')) || undefined,
    };
    // Where users can sign in too, a client's own token seldom reaches their data.
    return [...signIn('client-credentials', Object.keys(userFlows).length > 0 ? 2 : 0, { oauth2 }), ...bearer];
  }
  if (keyword !== 'apikey') return [];

  const isOnlyKey = Object.values(schemesOf(api)).filter((one) => objectOf(one).type === type).length === 1;
  const [field, value] = [stringOf(name), variable(api, isOnlyKey ? 'API_KEY' : snakeCase(scheme).toUpperCase())];
  if (keywordOf(location) === 'query') return signIn('api-key', 4, { query: { [field]: value } });
  if (!HEADER_NAME.test(field)) return [];
  const headers = keywordOf(location) === 'cookie' ? { Cookie: `${field}=${value}` } : { [field]: value };
  return signIn('api-key', 1, { headers });
}

/**
 * What to send for an input in place of an argument: a variable if it is a credential, or null if `sent` makes it
 * needless. Undefined for any other input, which the model fills in.
 */
export function presetOf(
  input: RequestInput,
  operation: ApiOperation,
  sent: Credentials,
  api: ApiOptions,
): string | null | undefined {
  const { location, required } = input;
  const name = snakeCase(input.name);
  const isSame = (other: unknown): boolean => keywordOf(other) === keywordOf(input.name);
  const fixed = location === 'header' ? sent.headers : location === 'query' ? sent.query : undefined;
  if (Object.keys(fixed ?? {}).some(isSame)) return null;

  if (isOwnPassword(name, input, operation, api))
    return variable(
      api,
      name
        .replace(/^x_/, '')
        .replace(/(pass(wd)?|pwd)$/, 'password')
        .toUpperCase(),
    );

  const isKey = Object.values(schemesOf(api))
    .map(objectOf)
    .some((one) => keywordOf(one.in) === location && isSame(one.name));
  if (!isKey && !isCredential(name, input)) return undefined;
  const hasAuthorization =
    !!(sent.oauth2 ?? sent.basicAuth) || Object.keys(sent.headers ?? {}).some((key) => /^authorization$/i.test(key));
  const isSignedIn = hasAuthorization || Object.keys({ ...sent.headers, ...sent.query }).length > 0;
  const isNeedless =
    name === 'authorization'
      ? hasAuthorization || !required
      : (hasAuthorization && BEARER_ALIAS.test(name)) || (isSignedIn && !required && name !== 'client_secret');
  return isNeedless && location !== 'path' ? null : variable(api, name.replace(/^x_/, '').toUpperCase());
}

/** Whether most operations have a password parameter, which only a way to sign in would explain. */
export function takesPassword(operations: ApiOperation[]): boolean {
  const { length } = operations.filter(({ definition, pathItem }) =>
    [...listOf(pathItem.parameters), ...listOf(definition.parameters)].some((parameter) =>
      PASSWORD_NAME.test(snakeCase(stringOf(objectOf(parameter).name))),
    ),
  );
  return length > 1 && length > operations.length / 2;
}

/** The user's own password, unlike one that is data: a new account's, or one that protects a file. */
function isOwnPassword(name: string, input: RequestInput, { path }: ApiOperation, api: ApiOptions): boolean {
  const { location, description } = input;
  if (location === 'header') return PASSWORD_NAME.test(name) || PASSWORD_HEADER.test(name);
  if (!PASSWORD_NAME.test(name)) return false;
  if (SIGN_IN_PATH.test(snakeCase(path.split('/').findLast(Boolean) ?? ''))) return true;
  return location === 'query' && (api.takesPassword || OWN_PASSWORD_DESCRIPTION.test(plainText(description, 100)));
}

function isCredential(name: string, { location, description, schema, siblings = [] }: RequestInput): boolean {
  // Alone, a client_secret may be data, as that of a payment is.
  if (name === 'client_secret') return siblings.map(snakeCase).includes('client_id');
  const isParameter = location === 'header' || location === 'query';
  if ((isParameter && CREDENTIAL_NAME.test(name)) || (location === 'header' && CREDENTIAL_HEADER.test(name)))
    return true;
  const text = plainText(description ?? objectOf(schema).description, 100);
  if (isParameter && /^(key|token)$/.test(name) && KEY_DESCRIPTION.test(text)) return true;
  return AMBIGUOUS_NAME.test(name) && CREDENTIAL_DESCRIPTION.test(text);
}
