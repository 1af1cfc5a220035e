import type { RequestOptions } from 'node:https';
import { checkServerIdentity } from 'node:tls';
import { ToolError } from '../../core/errors.js';
import type { Environment } from '../../core/host.js';

/** The proxy that the environment names for a URL, by curl's conventions. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const setting = (name: string): string => env[name.toLowerCase()] || env[name] || '';
  const name = [url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY', 'ALL_PROXY'].find(setting);
  if (!name || isExempt(url, setting('NO_PROXY'))) return undefined;
  const address = setting(name);
  const proxy = URL.parse(address.includes('://') ? address : `http://${address}`);
  if (proxy?.protocol === 'http:' || proxy?.protocol === 'https:') return proxy;
  // Not quoted, as it may hold a password.
  throw new ToolError('unsupported', `${name} is not an http: or https: URL.`, 'Set it like http://proxy:3128.');
}

function isExempt(url: URL, list: string): boolean {
  const { hostname, port, protocol } = url;
  const names = [hostname, bareHost(url), `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  return list.split(/[\s,]+/).some((entry) => {
    const domain = entry.toLowerCase().replace(/^\*?\./, '');
    return entry === '*' || (domain !== '' && names.some((name) => `.${name}`.endsWith(`.${domain}`)));
  });
}

export async function viaProxy(proxy: URL, url: URL, signal: AbortSignal): Promise<RequestOptions> {
  const { HttpProxyAgent, HttpsProxyAgent } = await import('./proxy-agents.js');
  return {
    // A new agent for each request, so that the signal also aborts a connection that the proxy never answers.
    agent: new (url.protocol === 'https:' ? HttpsProxyAgent : HttpProxyAgent)(proxy.href, { signal }),
    // The agent would check an IP address's certificate against "localhost".
    checkServerIdentity: (_, certificate) => checkServerIdentity(bareHost(url), certificate),
  };
}

/** An IPv6 address without its brackets. */
function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}
