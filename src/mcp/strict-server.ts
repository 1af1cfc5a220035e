import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { AnyObjectSchema, SchemaOutput } from '@modelcontextprotocol/sdk/server/zod-compat.js';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type * as mcp from '@modelcontextprotocol/sdk/types.js';
import { asProtocolError, malformedRequest } from './errors.js';

export type Extra = RequestHandlerExtra<mcp.ServerRequest | mcp.Request, mcp.ServerNotification | mcp.Notification>;

/** Every request schema has this one's outline. */
type RequestSchema = typeof mcp.CallToolRequestSchema;

/** Kept, as a schema takes longer to derive than a call to serve, and HTTP makes a server for each stateless call. */
const strictSchemas = new WeakMap<object, object>();

function strictly(schema: RequestSchema): object {
  let strict = strictSchemas.get(schema);
  if (!strict) {
    const params = schema.shape.params.catch(({ error }) => {
      throw malformedRequest(schema.shape.method.value, error.issues);
    });
    strictSchemas.set(schema, (strict = schema.extend({ params })));
  }
  return strict;
}

/** The SDK's `Server`, answering malformed params with -32602 and a sentence, and a `ToolError` with its own code. */
export class StrictServer extends Server {
  /** Hears the revision that `initialize` settled on, which the SDK keeps to itself. */
  onrevision?: (revision: string) => void;

  override setRequestHandler<T extends AnyObjectSchema>(
    schema: T,
    handler: (request: SchemaOutput<T>, extra: Extra) => mcp.Result | Promise<mcp.Result>,
  ): void {
    super.setRequestHandler(strictly(schema as unknown as RequestSchema) as T, async (request, extra) => {
      try {
        const result = await handler(request, extra);
        if (typeof result.protocolVersion === 'string') this.onrevision?.(result.protocolVersion);
        return result;
      } catch (error) {
        throw asProtocolError(error);
      }
    });
  }
}
