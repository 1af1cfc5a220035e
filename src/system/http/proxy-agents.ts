// Imported lazily, so that these packages load only when a proxy is set.
export { HttpProxyAgent } from 'http-proxy-agent';
export { HttpsProxyAgent } from 'https-proxy-agent';
