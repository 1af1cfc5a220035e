import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { AnyObjectSchema, SchemaOutput } from '@modelcontextprotocol/sdk/server/zod-compat.js';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type * as mcp from '@modelcontextprotocol/sdk/types.js';
import { errorCodes, ProtocolError } from './errors.js';

export type Extra = RequestHandlerExtra<mcp.ServerRequest | mcp.Request, mcp.ServerNotification | mcp.Notification>;

/** The SDK's `Server`, answering malformed params with -32602 and a sentence, not -32603 and a dump. */
export class StrictServer extends Server {
  override setRequestHandler<T extends AnyObjectSchema>(
    schema: T,
    handler: (request: SchemaOutput<T>, extra: Extra) => mcp.Result | Promise<mcp.Result>,
  ): void {
    // Every request schema has this one's outline.
    const request = schema as unknown as typeof mcp.CallToolRequestSchema;
    const params = request.shape.params.catch(({ error: { issues } }) => {
      const problems = issues.slice(0, 3).map(({ path, message }) => `${['params', ...path].join('.')}: ${message}`);
      throw new ProtocolError(
        errorCodes.invalidParams,
        `Malformed ${request.shape.method.value} request. ${problems.join('; ')}.`,
      );
    });
    super.setRequestHandler(request.extend({ params }) as unknown as T, handler);
  }
}
