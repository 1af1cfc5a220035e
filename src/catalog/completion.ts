import { propertySchema } from '../core/schema.js';
import type { Host } from '../io/host.js';
import type { Prompt, Resource } from './entries.js';

/** Every value that an argument of a prompt or a resource could go on to be. */
export async function completeArgument(
  entry: Prompt | Resource,
  name: string,
  typed: string,
  host: Host,
): Promise<string[]> {
  const schema = propertySchema(entry.schema, name);
  const options = schema?.['x-path'] ? await host.workspace.folders() : (schema?.enum ?? []).map(String);
  return options.filter((option) => option.toLowerCase().startsWith(typed.toLowerCase()));
}
