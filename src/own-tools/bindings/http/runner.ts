import { HttpClient } from '../../../system/http/client.js';
import type { Runner, UserTool } from '../binding.js';
import type { HttpSpec } from './http.js';
import { readReply } from './reply.js';
import { compileRequest } from './request.js';

export function httpRunner({ keys: { http }, variables, host }: UserTool<{ http: HttpSpec }>): Runner {
  const client = host.service(HttpClient);
  const requestFor = compileRequest(http, variables);
  return {
    run: async (args, { signal }) =>
      readReply(await client.send({ ...requestFor(args), signal }), http, variables.redact),

    describe(args) {
      const { method, url, headers, body } = requestFor(args);
      return [
        `Would send: ${method} ${url.href}`,
        ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
        ...(body === undefined ? [] : ['', body]),
      ].join('\n');
    },
  };
}
