import type { JsonObject } from '../../../core/json.js';
import { HttpClient, type Download, type HttpResponse } from '../../../system/http/client.js';
import { Workspace } from '../../../workspace/workspace.js';
import { argumentValue, asText, placeholdersIn } from '../../placeholders.js';
import type { Runner, RunningCall, UserTool } from '../binding.js';
import type { HttpSpec } from '../keys.js';
import { sendWithToken, TOKEN_LABEL } from './oauth2.js';
import { noteHeaders, readReply, refuseFailure, statusOf } from './reply.js';
import { compileRequest, type BuiltRequest, type Upload } from './request.js';

export function httpRunner(tool: UserTool<{ http: HttpSpec }>): Runner {
  const { keys, schema, variables, host } = tool;
  const { failure, select, fields, saveTo, oauth2 } = keys.http;
  const client = host.service(HttpClient);
  const requestFor = compileRequest(keys.http, variables, schema);
  const valueOf = (placeholder: string | undefined, args: JsonObject): unknown =>
    placeholder === undefined ? undefined : argumentValue(args, placeholdersIn(placeholder)[0]!);

  function fieldsFor(args: JsonObject): string[] | undefined {
    if (typeof fields !== 'string') return fields;
    const chosen = valueOf(fields, args);
    return Array.isArray(chosen) && chosen.length > 0 ? chosen.map(asText) : undefined;
  }

  async function send(
    built: BuiltRequest,
    { context, paths }: RunningCall,
    download?: Download,
  ): Promise<HttpResponse> {
    const streamed =
      built.upload && (await import('./upload.js')).streamUpload(built.upload, paths, host.service(Workspace));
    // A multipart body's type holds its boundary, so the tool's own header cannot replace it.
    const type =
      streamed && ('parts' in built.upload! ? streamed.type : (built.headers['content-type'] ?? streamed.type));
    const headers = { ...built.headers, ...(type && { 'content-type': type }) };
    const request = { ...built, headers, body: streamed?.body ?? built.body, download, signal: context.signal };
    if (!oauth2) return client.send(request);
    return sendWithToken(oauth2, tool, (authorization) =>
      client.send({ ...request, headers: { ...headers, authorization } }),
    );
  }

  return {
    writesItself: saveTo !== undefined,

    async run(args, call) {
      const request = requestFor(args);
      const rules = { failure, select, fields: fieldsFor(args), isTyped: keys.output !== undefined };
      const real = valueOf(saveTo, args);
      const target = call.paths.find((file) => file.real === real && file.access === 'write');
      if (!target) return readReply(await send(request, call), rules, call);

      const { saveReply } = await import('./download.js');
      const check = failure && ((response: HttpResponse) => refuseFailure(response, failure, call));
      const { response, report } = await saveReply(target, { send: (to) => send(request, call, to), check }, call);
      if (report === undefined) {
        if (response.status < 300) call.note(`[Nothing was saved, as the reply is ${statusOf(response)}.]`);
        return readReply(response, {}, call);
      }
      noteHeaders(response, call);
      return report;
    },

    describe(args) {
      const { method, url, headers, body, upload } = requestFor(args);
      const target = asText(valueOf(saveTo, args));
      return [
        `Would send: ${method} ${url.href}`,
        ...Object.entries({ ...headers, ...(oauth2 && { authorization: `Bearer ${TOKEN_LABEL}` }) }).map(
          ([name, value]) => `${name}: ${value}`,
        ),
        ...(body === undefined ? [] : ['', body]),
        ...(upload ? ['', ...describeUpload(upload)] : []),
        ...(target ? ['', `Would save the reply to ${target}`] : []),
      ].join('\n');
    },
  };
}

function describeUpload(upload: Upload): string[] {
  if ('file' in upload) return [`[the file ${upload.file}]`];
  const parts = upload.parts.map((part) => `${part.name}: ${'file' in part ? `[the file ${part.file}]` : part.text}`);
  return ['[multipart/form-data]', ...parts];
}
