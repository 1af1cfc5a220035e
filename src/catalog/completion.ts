import type { Prompt, Resource } from '../core/entries.js';
import type { Host } from '../core/host.js';
import { propertySchema } from '../core/schema.js';

/** The values that an argument of a prompt or a resource could go on to be. Of many paths, only the first. */
export async function completeArgument(
  entry: Prompt | Resource,
  name: string,
  typed: string,
  host: Host,
): Promise<string[]> {
  const schema = propertySchema(entry.schema, name);
  if (!schema?.['x-path']) {
    return (schema?.enum ?? []).map(String).filter((option) => option.toLowerCase().startsWith(typed.toLowerCase()));
  }
  const { completePath, completeUriPath } = await import('../toolsets/files/listing/complete-path.js');
  const inFileUri = 'uri' in entry && entry.uri === `file:///{+${name}}`;
  return (inFileUri ? completeUriPath : completePath)(host.workspace, typed);
}
