import { builtinToolNames } from '../../catalog/builtin.js';
import { ToolError } from '../../core/errors.js';
import { findStrings } from '../../core/json.js';
import { count, quote } from '../../core/text.js';
import { shellQuote } from '../../own-tools/bindings/command/argv.js';
import { localPath } from '../../own-tools/local-path.js';
import { defaultEnvPrefix, isBaseUrl, type ApiOptions } from '../../own-tools/openapi/access.js';
import { objectOf, readDocument, stringOf, UnsupportedFeature } from '../../own-tools/openapi/document.js';
import { operationsOf, tagsOf, withNames, withTags, type ApiOperation } from '../../own-tools/openapi/operations.js';
import { HEADER_NAME } from '../../own-tools/openapi/parameters.js';
import { saveTools, type SaveResult } from '../../own-tools/openapi/save.js';
import { toolFile, type ImportedTool } from '../../own-tools/openapi/tool-file.js';
import { parseTemplate } from '../../own-tools/placeholders.js';
import type { Command } from '../command.js';
import { UsageError, type FlagValues } from '../flags.js';
import { columns, print } from '../terminal.js';

/** More tools than this are too many for some clients, and for a model to choose from. */
const MANY_TOOLS = 40;

export default {
  usage: 'import openapi FILE --out DIR [flags]',
  description:
    'Writes a tool file for each operation of an OpenAPI 3.0 or 3.1 document, in JSON or YAML. It fetches nothing, and keeps files that you have edited.',
  flags: {
    out: { value: 'DIR', help: 'The folder to write to.' },
    list: { help: 'Show the operations with their tags, and write nothing.' },
    tag: { value: 'TAG', repeatable: true, help: 'Import the operations with this tag.' },
    name: {
      value: 'NAME',
      repeatable: true,
      help: 'Import the operation with this operationId or tool name. * is any text.',
    },
    deprecated: { help: 'Import deprecated operations too.' },
    prefix: { value: 'WORD', help: "Begin each tool's name with this." },
    'base-url': { value: 'URL', help: "Where the API is. Default: the document's first server." },
    'env-prefix': {
      value: 'NAME',
      help: 'Begin the names of its variables with this. Default: OPENAPI_ and the title.',
    },
    header: {
      value: 'HEADER',
      repeatable: true,
      help: "Send this with each request: 'Authorization: Bearer ${TOKEN}'.",
    },
    overwrite: { help: 'Replace files even if they were edited.' },
  },
  examples: [
    'pegboard import openapi shop.yaml --list',
    'pegboard import openapi shop.yaml --tag orders --out ~/tools',
  ],
  async run({ flags, positionals: [format, file, extra] }) {
    if (format !== 'openapi' || !file)
      throw new UsageError('Name the document, as in: pegboard import openapi shop.yaml --out tools');
    if (extra !== undefined) throw new UsageError(`Unexpected ${quote(extra)}. Name the folder with --out DIR.`);
    const out = flags.text('out');
    if (!out && !flags.isOn('list')) throw new UsageError('Name the folder to write to, with --out DIR.');
    const { envPrefix, ...access } = accessFlags(flags);

    const { document, brokenRefs } = await readDocument(file);
    const all = operationsOf(document, flags.text('prefix') ?? '', builtinToolNames());
    if (all.length === 0) throw new ToolError('not_found', `${file} has no operations.`, brokenRefs[0]);
    const picked = new Set([...withTags(all, flags.list('tag')), ...withNames(all, flags.list('name'))]);
    const chosen = picked.size > 0 ? [...picked] : all;
    if (!out || flags.isOn('list')) {
      print(formatOperations(chosen));
      return 0;
    }

    const api = { document, envPrefix: envPrefix ?? defaultEnvPrefix(document), ...access };
    const { tools, skipped } = convert(chosen, flags.isOn('deprecated'), api);
    const gaps = [...section('These $refs cannot be followed:', brokenRefs), ...section('Skipped:', skipped)];
    if (gaps.length > 0) print(`${gaps.join('\n\n')}\n\n`);
    if (tools.length === 0) throw new ToolError('unsupported', 'No operation could be imported.');

    const folder = localPath('.', out);
    const saved = saveTools(tools, stringOf(objectOf(document.info).title), folder, flags.isOn('overwrite'));
    print(formatSummary(tools, saved, folder).join('\n\n'));
    return 0;
  },
} satisfies Command;

function accessFlags(flags: FlagValues): Pick<ApiOptions, 'baseUrl' | 'headers'> & { envPrefix?: string } {
  const [baseUrl, envPrefix] = [flags.text('base-url'), flags.text('env-prefix')?.replace(/_$/, '')];
  if (baseUrl !== undefined && !isBaseUrl(baseUrl)) {
    throw new UsageError('--base-url takes an http:// or https:// address without a query.');
  }
  if (envPrefix !== undefined && !/^[A-Za-z_]\w*$/.test(envPrefix)) {
    throw new UsageError('--env-prefix takes letters, digits and _, as in SHOP.');
  }
  const headers = flags.list('header').map((header): [string, string] => {
    const [, name = '', value] = /^([^:]*):\s*(.+)$/.exec(header) ?? [];
    if (value && HEADER_NAME.test(name)) return [name, value];
    throw new UsageError("--header takes 'Name: value', in single quotes if it names a ${VARIABLE}.");
  });
  return { baseUrl, envPrefix, headers: Object.fromEntries(headers) };
}

function convert(
  operations: ApiOperation[],
  withDeprecated: boolean,
  api: ApiOptions,
): { tools: ImportedTool[]; skipped: string[] } {
  const tools: ImportedTool[] = [];
  const skipped: string[] = [];
  for (const operation of operations) {
    try {
      if (operation.definition.deprecated === true && !withDeprecated) {
        throw new UnsupportedFeature('it is deprecated (--deprecated imports it)');
      }
      tools.push(toolFile(operation, api));
    } catch (error) {
      if (!(error instanceof UnsupportedFeature)) throw error;
      skipped.push(`${operation.name} (${operation.method} ${operation.path}), because ${error.message}`);
    }
  }
  return { tools, skipped };
}

function formatOperations(operations: ApiOperation[]): string {
  const row = (one: ApiOperation): [string, string] => [
    one.name,
    `${one.method} ${one.path}  ${tagsOf(one).join(', ')}`.trim(),
  ];
  return columns(operations.map(row)).split('\n').map(printable).join('\n');
}

function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [[title, ...lines.map((line) => `  ${printable(line)}`)].join('\n')];
}

function formatSummary(tools: ImportedTool[], { written, unchanged, kept }: SaveResult, folder: string): string[] {
  const same = unchanged.length > 0 ? ` ${count(unchanged.length, 'other was', 'others were')} up to date.` : '';
  const many =
    tools.length > MANY_TOOLS ? ' That is many for a model to choose from: --tag and --name import fewer.' : '';
  return [
    ...section(
      'Imported in part:',
      tools.flatMap(({ name, leftOut }) => leftOut.map((what) => `${name}, without ${what}`)),
    ),
    ...section('Kept, as they were edited or are not from this API (--overwrite replaces them):', kept),
    `Wrote ${count(written.length, 'tool')} to ${folder}.${same}${many}`,
    ...section('They read these environment variables:', variablesOf(tools)),
    `Next:\n  pegboard check ${shellQuote(folder)}`,
  ];
}

function variablesOf(tools: ImportedTool[]): string[] {
  const lines = new Set<string>();
  const value = (name: string, fallback?: string): string => {
    lines.add(`${name} (${fallback === undefined ? 'must be set' : `default: ${fallback}`})`);
    return '';
  };
  for (const [text] of tools.flatMap(({ http }) => findStrings(http, []))) parseTemplate(text, { value });
  return [...lines].sort();
}

/** Removes control characters, so that a document cannot inject terminal escape sequences. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}
