import { messageOf } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import type { Diagnostic } from '../../diagnostics.js';
import { parseTemplate, soleArgument } from '../../placeholders.js';
import type { Binding, UserTool } from '../binding.js';
import type { HttpSpec } from '../keys.js';
import { checkTemplates, forbidOptional, forbidPlaceholders } from '../template-checks.js';
import { parseUrlTemplate } from './url.js';

const AT = ['x-tool', 'http'];

export default {
  check(tool) {
    const { failure, select, fields, ...request } = tool.keys.http;
    return [
      ...checkTemplates(tool, request, AT),
      ...forbidOptional(request.url, tool.schema, [...AT, 'url'], 'move it to "query"'),
      ...forbidPlaceholders(
        request.basicAuth,
        [...AT, 'basicAuth'],
        'An argument cannot be a credential.',
        'Use ${NAME}.',
      ),
      ...checkUrl(tool),
      ...checkBody(request),
    ];
  },

  bind: async (tool) => (await import('./runner.js')).httpRunner(tool),
} satisfies Binding<{ http: HttpSpec }>;

function checkUrl({ keys: { http }, variables }: UserTool<{ http: HttpSpec }>): Diagnostic[] {
  let unset = false;
  const value = (name: string, fallback?: string): string => {
    const text = variables.value(name, fallback ?? '');
    unset ||= text === '' && fallback === undefined;
    return text;
  };
  try {
    parseUrlTemplate(http.url, { value });
    return [];
  } catch (error) {
    const fix = 'Write it as https://host/path/{{name}}.';
    // An unset variable has already been reported, and its value could make the URL valid.
    return unset ? [] : [{ at: [...AT, 'url'], message: messageOf(error), fix }];
  }
}

function checkBody(http: HttpSpec): Diagnostic[] {
  const [key, another] = (['json', 'form', 'body'] as const).filter((key) => http[key] !== undefined);
  const diagnostic = (key: string, message: string, fix: string): Diagnostic[] => [{ at: [...AT, key], message, fix }];
  if (key === undefined) return [];
  if (another) return diagnostic(another, `There is both ${quote(key)} and ${quote(another)}.`, 'Keep one body.');
  if (http.method === undefined)
    return diagnostic(key, 'A request with a body has no "method".', 'Add "method": "POST".');
  if (typeof http.form === 'string' && !soleArgument(parseTemplate(http.form, { value: () => 'text' }))) {
    return diagnostic(key, '"form" is text.', 'Give an object of fields, or one placeholder for such an object.');
  }
  return [];
}
