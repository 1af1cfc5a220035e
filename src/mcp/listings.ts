import type * as mcp from '@modelcontextprotocol/sdk/types.js';
import type { Prompt, Resource } from '../core/entries.js';
import type { Tool } from '../core/operation.js';
import { clientSchema } from './client-schema.js';

export function toolListing({ name, schema, effect, outputSchema, openWorld }: Tool): mcp.Tool {
  const { title, description, ...inputSchema } = clientSchema(schema);
  return {
    name,
    title,
    description,
    inputSchema: inputSchema as mcp.Tool['inputSchema'],
    outputSchema: outputSchema && (clientSchema(outputSchema) as mcp.Tool['outputSchema']),
    annotations: {
      readOnlyHint: effect === 'read',
      destructiveHint: effect === 'read' ? undefined : effect === 'destructive',
      openWorldHint: openWorld,
    },
  };
}

export function promptListing({ name, schema }: Prompt): mcp.Prompt {
  const { title, description, properties = {}, required = [] } = schema;
  const promptArguments = Object.entries(properties).map(([name, { description }]) => ({
    name,
    description,
    required: required.includes(name),
  }));
  return { name, title, description, arguments: promptArguments };
}

export function resourceListing({ name, uri, mimeType, schema: { title, description } }: Resource): mcp.Resource {
  return { uri, name, title, description, mimeType };
}

export function templateListing(resource: Resource): mcp.ResourceTemplate {
  const { uri, ...listing } = resourceListing(resource);
  return { uriTemplate: uri, ...listing };
}
