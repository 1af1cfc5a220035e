import { messageOf } from '../../../core/errors.js';
import type { JsonPath } from '../../../core/json.js';
import { propertySchema, type Schema } from '../../../core/schema.js';
import { quote } from '../../../core/text.js';
import type { Diagnostic } from '../../diagnostics.js';
import { pathCandidates } from '../../loading/inline-schema.js';
import { parseTemplate, soleArgument } from '../../placeholders.js';
import type { Binding, UserTool } from '../binding.js';
import type { HttpSpec } from '../keys.js';
import { checkTemplates, forbidOptional, forbidPlaceholders, unknownArguments } from '../template-checks.js';
import { parseUrlTemplate } from './url.js';

type HttpTool = UserTool<{ http: HttpSpec }>;

const AT = ['x-tool', 'http'];

export default {
  check(tool) {
    const { failure, select, fields, ...request } = tool.keys.http;
    return [
      ...checkTemplates(tool, typeof fields === 'string' ? { ...request, fields } : request, AT),
      ...forbidOptional(request.url, tool.schema, [...AT, 'url'], 'move it to "query"'),
      ...forbidPlaceholders(
        { basicAuth: request.basicAuth, oauth2: request.oauth2 },
        AT,
        'An argument cannot be a credential.',
        'Use ${NAME}.',
      ),
      ...unknownArguments(request.allowReserved ?? [], tool.schema, [...AT, 'allowReserved']),
      ...checkUrl(tool, request.url, ['url']),
      ...checkOAuth2(tool),
      ...checkWholeArguments(tool),
      ...checkDownload(tool),
      ...checkBody(request),
    ];
  },

  bind: async (tool) => (await import('./runner.js')).httpRunner(tool),
} satisfies Binding<{ http: HttpSpec }>;

function checkUrl({ variables }: HttpTool, url: string, at: JsonPath): Diagnostic[] {
  let unset = false;
  const value = (name: string, fallback?: string): string => {
    const text = variables.value(name, fallback ?? '');
    unset ||= text === '' && fallback === undefined;
    return text;
  };
  try {
    parseUrlTemplate(url, { value });
    return [];
  } catch (error) {
    const fix = 'Write it as https://host/path/{{name}}.';
    // An unset variable has already been reported, and its value could make the URL valid.
    return unset ? [] : [{ at: [...AT, ...at], message: messageOf(error), fix }];
  }
}

function checkOAuth2(tool: HttpTool): Diagnostic[] {
  const { oauth2, basicAuth, headers = {} } = tool.keys.http;
  if (!oauth2) return [];
  if (basicAuth || Object.keys(headers).some((name) => name.toLowerCase() === 'authorization')) {
    return [{ at: [...AT, 'oauth2'], message: 'There are two values for the Authorization header.', fix: 'Keep one.' }];
  }
  const invalid = { message: '"tokenUrl" is not an http: or https: URL.', fix: 'Write it as https://host/path.' };
  return checkUrl(tool, oauth2.tokenUrl, ['oauth2', 'tokenUrl']).map(({ at }) => ({ at, ...invalid }));
}

/** The keys that take one whole argument of a certain kind. Any other text for a file would bypass the fence. */
function checkWholeArguments({ keys: { http }, schema }: HttpTool): Diagnostic[] {
  const check = (at: JsonPath, text: unknown, kind: string, fits: (argument: Schema) => boolean): Diagnostic[] => {
    if (typeof text !== 'string') return [];
    const name = soleArgument(parseTemplate(text, { value: () => 'text' }));
    const argument = name === undefined ? undefined : propertySchema(schema, name);
    // An unknown argument has already been reported.
    if (name !== undefined && (!argument || fits(argument))) return [];
    const message = `${quote(at.at(-1))} takes one placeholder, for ${kind}.`;
    return [{ at: [...AT, ...at], message, fix: 'Declare such an argument, and write only its {{name}} here.' }];
  };
  const isPath = (access: string) => (argument?: Schema) =>
    argument?.type === 'string' && argument['x-path'] === access;
  const isPathOrList = (argument: Schema): boolean => (argument['x-path'] ?? argument.items?.['x-path']) === 'read';
  return [
    ...check(['bodyFile'], http.bodyFile, 'a string with "x-path": "read"', isPath('read')),
    ...check(['saveTo'], http.saveTo, 'a string with "x-path": "write"', isPath('write')),
    ...check(['fields'], http.fields, 'an array of strings', ({ type }) => type === 'array'),
    ...Object.entries(http.multipart ?? {}).flatMap(([name, part]) =>
      check(
        ['multipart', name, 'file'],
        typeof part === 'object' && 'file' in part && part.file,
        'an argument with "x-path": "read"',
        isPathOrList,
      ),
    ),
  ];
}

function checkDownload({ keys: { http, output }, schema: { properties } }: HttpTool): Diagnostic[] {
  if (http.saveTo === undefined) return [];
  const at = [...AT, 'saveTo'];
  if (output) return [{ at, message: 'A saved reply gives no data for "output".', fix: 'Remove one of them.' }];
  const written = pathCandidates({ properties }).filter(({ 'x-path': access = 'read' }) => access !== 'read');
  return written.length > 1
    ? [{ at, message: 'Another argument is a path to write.', fix: 'Keep only this one.' }]
    : [];
}

function checkBody(http: HttpSpec): Diagnostic[] {
  const [key, another] = (['json', 'form', 'body', 'multipart', 'bodyFile'] as const).filter(
    (key) => http[key] !== undefined,
  );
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
