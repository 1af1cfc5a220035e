import { messageOf } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { loneArgument, parseTemplate } from '../../placeholders.js';
import type { Binding, Diagnostic, UserTool } from '../binding.js';
import { forbidOptional, forbidPlaceholders, templateMistakes } from '../template-checks.js';
import { parseUrl } from './url.js';

export type Fields = Record<string, string | number | boolean | { join: string; with: string }>;

/** `x-tool.http`, as `schemas/meta/tool.json` describes it. */
export interface HttpSpec {
  method?: string;
  url: string;
  headers?: Record<string, string>;
  query?: Fields;
  json?: unknown;
  form?: Fields | string;
  body?: string;
  basicAuth?: { username: string; password?: string };
  failure?: { at: string; equals?: unknown; message?: string };
  select?: string;
  fields?: string[];
}

const AT = ['x-tool', 'http'];

export default {
  mistakes(tool) {
    const { failure, select, fields, ...request } = tool.keys.http;
    return [
      ...templateMistakes(tool, request, AT),
      ...forbidOptional(request.url, tool.schema, [...AT, 'url'], 'move it to "query"'),
      ...forbidPlaceholders(
        request.basicAuth,
        [...AT, 'basicAuth'],
        'An argument cannot be a credential.',
        'Use ${NAME}.',
      ),
      ...urlMistakes(tool),
      ...bodyMistakes(request),
    ];
  },

  bind: async (tool) => (await import('./runner.js')).httpRunner(tool),
} satisfies Binding<{ http: HttpSpec }>;

function urlMistakes({ keys: { http }, variables }: UserTool<{ http: HttpSpec }>): Diagnostic[] {
  let unset = false;
  const value = (name: string, fallback?: string): string => {
    const text = variables.value(name, fallback ?? '');
    unset ||= text === '' && fallback === undefined;
    return text;
  };
  try {
    parseUrl(http.url, { value });
    return [];
  } catch (error) {
    const fix = 'Write it as https://host/path/{{name}}.';
    // An unset variable has been reported, and what it will hold is not known.
    return unset ? [] : [{ at: [...AT, 'url'], message: messageOf(error), fix }];
  }
}

function bodyMistakes(http: HttpSpec): Diagnostic[] {
  const [key, another] = (['json', 'form', 'body'] as const).filter((key) => http[key] !== undefined);
  const mistake = (key: string, message: string, fix: string): Diagnostic[] => [{ at: [...AT, key], message, fix }];
  if (key === undefined) return [];
  if (another) return mistake(another, `There is both ${quote(key)} and ${quote(another)}.`, 'Keep one body.');
  if (http.method === undefined) return mistake(key, 'A request with a body has no "method".', 'Add "method": "POST".');
  if (typeof http.form === 'string' && !loneArgument(parseTemplate(http.form, { value: () => 'text' }))) {
    return mistake(key, '"form" is text.', 'Give an object of fields, or one placeholder for such an object.');
  }
  return [];
}
