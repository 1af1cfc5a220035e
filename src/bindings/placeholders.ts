import type { JsonObject } from '../core/json.js';
import { ResolvedPath } from '../core/paths.js';

/** Fills each `{{name}}` of an author's text. Values are never searched for placeholders. */
export function fillText(template: string, args: JsonObject): string {
  return template.replace(/\{\{\s*([\w-]+)\s*\}\}/g, (_, name: string) => asText(args[name]));
}

function asText(value: unknown): string {
  if (value instanceof ResolvedPath) return value.real;
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}
