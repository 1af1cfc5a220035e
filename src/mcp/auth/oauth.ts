import { errors, jwtVerify, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import type { Identity } from '../../core/operation.js';
import { clipBytes } from '../../core/text.js';
import { HttpError } from '../errors.js';
import type { OAuthOptions } from '../http/options.js';
import { Credential } from './credential.js';
import { IssuerKeys } from './issuer-keys.js';

const READ = 'pegboard:read';
const WRITE = 'pegboard:write';
const METADATA_PATH = '/.well-known/oauth-protected-resource';
const MAX_VERIFIED_TOKENS = 10_000;
/** So that a long-lived token stops working once its key is withdrawn. */
const REVERIFY_MS = 3600_000;
/** For an issuer whose clock is ahead of ours. Expiry gets no such grace. */
const CLOCK_SKEW_SECONDS = 60;
const MAX_LABEL_BYTES = 255;

/** An OAuth 2.1 resource server: it says where to get a token (RFC 9728), and accepts the issuer's JWT access tokens. */
export class ResourceServer {
  readonly #host: Host;
  readonly #options: OAuthOptions;
  readonly #keys: IssuerKeys;
  readonly #metadataUrl: URL;
  /** A client sees no tool that its scopes forbid, so it would never step up: it is told to ask for all at once. */
  readonly #scopes: string[];
  readonly #verified = new LRUCache<string, Credential>({ max: MAX_VERIFIED_TOKENS, ttl: REVERIFY_MS });
  #problem: string | undefined;

  constructor(host: Host, options: OAuthOptions) {
    this.#host = host;
    this.#options = options;
    this.#keys = new IssuerKeys(host, options.issuer);
    this.#metadataUrl = new URL(METADATA_PATH + new URL(options.publicUrl).pathname, options.publicUrl);
    this.#scopes = host.settings.readOnly ? [READ] : [READ, WRITE];
    // A mistyped issuer shows at once, but one that is down does not keep the server from starting.
    this.#keys.keySet().catch((error: unknown) => this.#warn(error));
  }

  metadataAt(path: string): object | undefined {
    if (path !== METADATA_PATH && path !== this.#metadataUrl.pathname) return undefined;
    return {
      resource: this.#options.publicUrl,
      resource_name: 'Pegboard',
      authorization_servers: [this.#options.issuer],
      scopes_supported: this.#scopes,
      bearer_methods_supported: ['header'],
    };
  }

  /** The header that tells a client where to get a token, and with which scopes. */
  challenge(error?: 'invalid_token' | 'insufficient_scope'): Record<string, string> {
    const where = `resource_metadata="${this.#metadataUrl.href}", scope="${this.#scopes.join(' ')}"`;
    return { 'www-authenticate': `Bearer ${error ? `error="${error}", ` : ''}${where}` };
  }

  lacksWriteScope(): HttpError {
    return new HttpError(403, `This call needs the scope ${WRITE}.`, this.challenge('insufficient_scope'));
  }

  /** Rejects with an `HttpError`. */
  async verify(token: string, digest: string): Promise<Credential> {
    const credential = this.#verified.get(digest) ?? (await this.#check(token));
    if (credential.expiresAt! <= Date.now()) throw this.#invalid('it has expired', credential.identity);
    if (!this.#verified.has(digest)) this.#verified.set(digest, credential);
    return credential;
  }

  async #check(token: string): Promise<Credential> {
    const claims = await this.#claimsOf(token);
    const { aud, sub, exp, cnf } = claims;
    const { publicUrl } = this.#options;
    // An issuer repeats the URL as it was typed, perhaps with capitals in the host or with the default port.
    if (![aud].flat().some((audience) => typeof audience === 'string' && URL.parse(audience)?.href === publicUrl)) {
      throw this.#invalid(`its audience is not ${publicUrl}`);
    }
    if (typeof sub !== 'string' || !/^\P{C}{1,255}$/u.test(sub)) throw this.#invalid('its "sub" is not a name');
    const scopes = [claims.scope, claims.scp]
      .flat()
      .flatMap((list) => (typeof list === 'string' ? list.split(' ') : []));
    const label = [claims.email, claims.preferred_username].find((claim) => typeof claim === 'string');
    const identity: Identity = {
      name: `oauth:${sub}`,
      label: label && clipBytes(label, MAX_LABEL_BYTES),
      rights: { write: scopes.includes(WRITE) && !this.#host.settings.readOnly },
    };
    // Such a token is good only with proof of its key (DPoP or mutual TLS), which is not checked here.
    if (cnf !== undefined) throw this.#invalid('it is bound to a key, and so is no bearer token', identity);
    if (scopes.includes(READ) || scopes.includes(WRITE)) return new Credential(identity, exp! * 1000);
    const message = `The token has neither of the scopes ${READ} and ${WRITE}.`;
    throw new HttpError(403, message, this.challenge('insufficient_scope'), identity);
  }

  async #claimsOf(token: string): Promise<JWTPayload> {
    const { issuer } = this.#options;
    const expected = { issuer, requiredClaims: ['sub', 'exp'], clockTolerance: CLOCK_SKEW_SECONDS };
    try {
      return (await jwtVerify(token, this.#findKey, expected)).payload;
    } catch (error) {
      throw error instanceof HttpError ? error : this.#invalid(faultOf(error, this.#options));
    }
  }

  /** A fault of the issuer's is a 503, since a 401 would send the client's user to sign in again for nothing. */
  readonly #findKey: JWTVerifyGetKey = async (header, token) => {
    try {
      const key = await (await this.#keys.keySet())(header, token);
      this.#problem = undefined;
      return key;
    } catch (error) {
      if (error instanceof errors.JOSEError) throw error;
      this.#warn(error);
      throw new HttpError(503, "The token cannot be checked, as its issuer's keys are out of reach.", {
        'retry-after': '5',
      });
    }
  };

  #invalid(reason: string, identity?: Identity): HttpError {
    return new HttpError(401, `The bearer token is not valid: ${reason}.`, this.challenge('invalid_token'), identity);
  }

  #warn(error: unknown): void {
    const problem = `The OAuth issuer ${this.#options.issuer} cannot be used. ${messageOf(error)}`;
    if (problem !== this.#problem) this.#host.log.warn(problem);
    this.#problem = problem;
  }
}

/** Why a token was refused. The audit log keeps this, and some of jose's own messages quote the token. */
function faultOf(error: unknown, { issuer }: OAuthOptions): string {
  if (error instanceof errors.JWTExpired) return 'it has expired';
  if (error instanceof errors.JWSInvalid) return 'it is not a signed JWT, nor any other token of ours';
  if (!(error instanceof errors.JWTClaimValidationFailed)) return "it is not signed with a key of the issuer's";
  if (error.claim === 'iss') return `its issuer is not ${issuer}`;
  if (error.claim === 'nbf') return 'its time has not yet come';
  return `its "${error.claim}" is missing or malformed`;
}
