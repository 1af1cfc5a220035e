import { codeOf, ToolError } from '../../core/errors.js';

const CHECK_NETWORK = 'Check the address and the network connection, and set HTTPS_PROXY if a proxy is needed.';
const CAUSES: Record<string, string> = {
  ENOTFOUND: 'the name was not found',
  EAI_AGAIN: 'the name could not be looked up',
  ECONNREFUSED: 'the connection was refused',
  ETIMEDOUT: 'the connection timed out',
  ENETUNREACH: 'the network is unreachable',
  EHOSTUNREACH: 'the host is unreachable',
};

/** Words for a failed connection. Its code is `unavailable` only where another try may go better. */
export function networkFailure(error: unknown, url: URL, proxy: URL | undefined): ToolError {
  const code = codeOf(error) ?? 'no error code';
  const peer = proxy ? `${url.host} (through the proxy ${proxy.host})` : url.host;
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    const hint = "If a private authority signed it, name that authority's certificate file in NODE_EXTRA_CA_CERTS.";
    return new ToolError('failed', `The certificate of ${peer} is not trusted (${code}).`, hint);
  }
  if (/^(HPE_|ERR_SSL_|EPROTO$)/.test(code)) {
    const message = `${peer} did not answer in ${url.protocol.slice(0, -1).toUpperCase()} (${code}).`;
    return new ToolError('failed', message, "Check the URL's scheme and port.");
  }
  if (code === 'ECONNRESET' || code === 'EPIPE') {
    const message = `The reply from ${peer} was cut off: the connection closed early.`;
    return new ToolError('unavailable', message, 'The request may have arrived. Try again if it is safe to repeat.');
  }
  return new ToolError('unavailable', `Could not reach ${peer}: ${CAUSES[code] ?? code}.`, CHECK_NETWORK);
}
