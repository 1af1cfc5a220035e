import { builtinToolNames } from '../../catalog/builtin.js';
import { ToolError } from '../../core/errors.js';
import { findStrings } from '../../core/json.js';
import { count, formatBytes, quote } from '../../core/text.js';
import { toolListing } from '../../mcp/listings.js';
import { shellQuote } from '../../own-tools/bindings/command/argv.js';
import { localPath } from '../../own-tools/local-path.js';
import { authChoices, takesPassword, type ApiOptions } from '../../own-tools/openapi/access.js';
import { resolveDiscriminators } from '../../own-tools/openapi/discriminators.js';
import { isSwagger, objectOf, readDocument, stringOf, UnsupportedFeature } from '../../own-tools/openapi/document.js';
import { operationsOf, selectOperations, tagsOf, type ApiOperation } from '../../own-tools/openapi/operations.js';
import { HEADER_NAME } from '../../own-tools/openapi/parameters.js';
import { referenceName, referenceTool } from '../../own-tools/openapi/reference.js';
import { ImportFolder, type SaveResult } from '../../own-tools/openapi/save.js';
import { isBaseUrl, mainServerOf, serverNotes } from '../../own-tools/openapi/servers.js';
import { identifyService } from '../../own-tools/openapi/service.js';
import { shortenToFit } from '../../own-tools/openapi/shorten.js';
import { toolsFor, type ImportedTool } from '../../own-tools/openapi/tool-file.js';
import { parseTemplate } from '../../own-tools/placeholders.js';
import type { Command } from '../command.js';
import { UsageError, type FlagValues } from '../flags.js';
import { columns, print } from '../terminal.js';

/** More tools than this are too many for some clients, and for a model to choose from. */
const MANY_TOOLS = 40;
const TOO_MANY = 'That is many tools for a model to choose from: --tag, --name, --method and --path import fewer.';

export default {
  usage: 'import openapi FILE --out DIR [flags]',
  description:
    'Writes a tool file for each operation of an OpenAPI 3.0, 3.1 or Swagger 2.0 document, in JSON or YAML. It fetches nothing, and keeps files that you have edited.',
  flags: {
    out: { value: 'DIR', help: 'The folder to write to.' },
    list: { help: 'Show the operations with their tags, and write nothing.' },
    tag: { value: 'TAG', repeatable: true, help: 'Import the operations with this tag.' },
    name: {
      value: 'NAME',
      repeatable: true,
      help: 'Import the operation with this operationId or tool name. * is any text.',
    },
    method: { value: 'METHOD', repeatable: true, help: 'Import only operations with this method.' },
    path: { value: 'PATH', repeatable: true, help: 'Import only operations with this path. * is any text.' },
    full: { help: 'Do not shorten descriptions and schemas, however large the import.' },
    deprecated: { help: 'Import deprecated operations too.' },
    prefix: { value: 'WORD', help: "Begin each tool's name with this." },
    'base-url': { value: 'URL', help: "Where the API is, path included. Default: the document's first server." },
    'env-prefix': {
      value: 'NAME',
      help: 'Begin the names of its variables with this. Default: OPENAPI_, the title and a hash.',
    },
    auth: { value: 'SCHEME', help: 'Sign in with this scheme of the document: its name, or a kind such as basic.' },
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
    const access = accessFlags(flags);

    const { document: source, brokenRefs } = await readDocument(file);
    const document = isSwagger(source)
      ? (await import('../../own-tools/openapi/swagger.js')).upgradeSwagger(source)
      : source;
    resolveDiscriminators(document);
    const namePrefix = flags.text('prefix') ?? '';
    const all = operationsOf(document, namePrefix, builtinToolNames());
    if (all.length === 0) throw new ToolError('not_found', `${file} has no operations.`, brokenRefs[0]);
    const chosen = selectOperations(all, {
      tag: flags.list('tag'),
      name: flags.list('name'),
      method: flags.list('method'),
      path: flags.list('path'),
    });
    if (!out || flags.isOn('list')) {
      print(formatOperations(chosen));
      return 0;
    }

    const folderPath = localPath('.', out);
    const folder = new ImportFolder(folderPath, stringOf(objectOf(document.info).title));
    const mainServer = mainServerOf(document, all);
    const service = identifyService(all, folder.existing, { document, mainServer, namePrefix, ...access });
    const api = { document, mainServer, ...access, ...service, takesPassword: takesPassword(all) };
    const schemes = authChoices(all[0]!, api);
    const { tools, skipped } = convert(chosen, flags.isOn('deprecated'), api);
    const gaps = [...section('These $refs cannot be followed:', brokenRefs), ...section('Skipped:', skipped)];
    if (gaps.length > 0) print(`${gaps.join('\n\n')}\n\n`);
    if (tools.length === 0) throw new ToolError('unsupported', 'No operation could be imported.');

    const listed = flags.isOn('full') ? tools : shortenToFit(tools, listingBytes);
    const describer = referenceName(service.envPrefix, all, folder);
    const present = new Set(folder.existing.map(({ name }) => name));
    // The reference also covers what earlier imports took from this document.
    const covered = all.filter((one) => present.has(one.name) && !chosen.includes(one));
    const reference =
      listed !== tools || tools.some(({ isCut }) => isCut) || present.has(describer)
        ? referenceTool(describer, [...tools, ...convert(covered, true, api).tools], document)
        : undefined;
    const imported = reference ? [...listed, reference.tool] : listed;
    const saved = folder.save(imported, reference?.supportFiles ?? {}, service, flags.isOn('overwrite'));

    const isImported = ({ name }: ApiOperation): boolean => tools.some((tool) => tool.name === name);
    const size = `They take ${formatBytes(listingBytes(imported))} of tools/list`;
    const shortened = `, shortened from ${formatBytes(listingBytes(tools))}. ${describer} gives a model the rest`;
    const summary = [
      ...formatGaps(imported, saved),
      `${formatSaved(saved, folderPath)}\n${size}${listed === tools ? '' : shortened}.${imported.length > MANY_TOOLS ? `\n${TOO_MANY}` : ''}`,
      ...section('They read these environment variables:', variablesOf(imported)),
      ...section('Check where the requests go:', serverNotes(chosen.filter(isImported), api)),
      ...section('--auth chooses among these schemes:', access.auth === undefined ? schemes : []),
      `Next:\n  pegboard check ${shellQuote(folderPath)}`,
    ];
    print(summary.join('\n\n'));
    return 0;
  },
} satisfies Command;

function accessFlags(flags: FlagValues): Pick<ApiOptions, 'baseUrl' | 'auth' | 'headers'> & { envPrefix?: string } {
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
  return { baseUrl, envPrefix, auth: flags.text('auth'), headers: Object.fromEntries(headers) };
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
      tools.push(...toolsFor(operation, api));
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

function formatGaps(tools: ImportedTool[], { edited, taken }: SaveResult): string[] {
  return [
    ...section(
      'Imported in part:',
      tools.flatMap(({ name, leftOut }) => leftOut.map((what) => `${name}, without ${what}`)),
    ),
    ...section('Kept, as they were edited or call another path (--overwrite replaces them):', edited),
    ...section('Kept, as they belong to another service or server (use --prefix, or delete them):', taken),
  ];
}

function formatSaved({ written, unchanged }: SaveResult, folder: string): string {
  const same = unchanged.length > 0 ? ` ${count(unchanged.length, 'other was', 'others were')} up to date.` : '';
  return `Wrote ${count(written.length, 'tool')} to ${folder}.${same}`;
}

function listingBytes(tools: ImportedTool[]): number {
  const listings = tools.map(({ name, file, file: { 'x-tool': keys } }) =>
    toolListing({ name, schema: file, effect: keys.effect, openWorld: keys.http && true }),
  );
  return Buffer.byteLength(JSON.stringify({ tools: listings }));
}

function variablesOf(tools: ImportedTool[]): string[] {
  const lines = new Set<string>();
  const value = (name: string, fallback?: string): string => {
    lines.add(`${name} (${fallback === undefined ? 'must be set' : `default: ${fallback}`})`);
    return '';
  };
  for (const [text] of tools.flatMap(({ file }) => findStrings(file['x-tool'], []))) parseTemplate(text, { value });
  return [...lines].sort();
}

/** Removes control characters, so that a document cannot inject terminal escape sequences. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}
