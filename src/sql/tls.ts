import { readFileSync } from 'node:fs';
import { quote } from '../core/text.js';
import { badUrl, type ServerAddress } from './url.js';

export interface TlsConfig {
  /** Whether to fall back to plain text when the server offers no TLS. */
  optional: boolean;
  checksHost: boolean;
  options: { rejectUnauthorized: boolean; ca?: Buffer; cert?: Buffer; key?: Buffer };
}

/** PostgreSQL's `sslmode` values, weakest first, each with its aliases in MySQL's and Node's URLs. */
const MODES = {
  disable: ['disabled', 'false', '0'],
  prefer: ['preferred', 'allow'],
  require: ['required', 'no-verify'],
  'verify-ca': [],
  'verify-full': ['verify-identity', 'true', '1'],
};

/** Reads the certificate files for each connection, to pick up renewed ones. */
export function tlsConfigOf({ host, sslmode, sslrootcert, sslcert, sslkey }: ServerAddress): TlsConfig | undefined {
  const mode = modeOf(sslmode ?? (sslrootcert ? 'verify-full' : sslcert ? 'require' : 'prefer'));
  if (mode === 'disable' || host.startsWith('/')) return undefined;
  const read = (file: string | undefined): Buffer | undefined => (file ? readFileSync(file) : undefined);
  const ca = sslrootcert === 'system' ? undefined : read(sslrootcert);
  const rejectUnauthorized = mode.startsWith('verify') || Boolean(sslrootcert);
  return {
    optional: mode === 'prefer' && !rejectUnauthorized,
    // Anyone can get a certificate from a public CA, so without a private CA the host name must be checked too.
    checksHost: mode === 'verify-full' || (rejectUnauthorized && !ca),
    options: { rejectUnauthorized, ca, cert: read(sslcert), key: read(sslkey) },
  };
}

function modeOf(typed: string): string {
  const name = typed.toLowerCase().replace('_', '-');
  const found = Object.entries(MODES).find(([mode, others]) => [mode, ...others].includes(name));
  if (!found) throw badUrl(`has the unknown sslmode ${quote(typed)}`, `There are: ${Object.keys(MODES).join(', ')}.`);
  return found[0];
}
