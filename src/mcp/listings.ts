import type * as mcp from '@modelcontextprotocol/sdk/types.js';
import type { Prompt, Resource } from '../core/entries.js';
import { isObject } from '../core/json.js';
import type { Tool } from '../core/operation.js';
import type { Schema } from '../core/schema.js';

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

/** Keywords whose keys are the author's names, and keywords that hold values, where `x-` means nothing special. */
const NAME_MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas']);
const VALUES = new Set(['default', 'const', 'enum', 'examples', 'dependentRequired']);

/** A schema as clients get it: without `$schema` or any `x-` keyword. */
function clientSchema(schema: Schema): Schema {
  const shown: Schema = {};
  for (const [keyword, value] of Object.entries(schema)) {
    if (keyword === '$schema' || keyword.startsWith('x-')) continue;
    if (NAME_MAPS.has(keyword) && isObject(value)) {
      shown[keyword] = Object.fromEntries(Object.entries(value).map(([name, member]) => [name, within(member)]));
    } else {
      shown[keyword] = VALUES.has(keyword) ? value : within(value);
    }
  }
  return shown;
}

function within(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(within);
  return isObject(value) ? clientSchema(value) : value;
}
