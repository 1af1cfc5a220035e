import { builtinToolNames } from '../../catalog/builtin.js';
import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { localPath } from '../../own-tools/bindings/local-path.js';
import { defaultEnvPrefix, isBaseUrl, type Api } from '../../own-tools/openapi/access.js';
import { objectOf, readDocument, textOf, Unsupported } from '../../own-tools/openapi/document.js';
import { operationsOf, withNames, withTags, type Operation } from '../../own-tools/openapi/operations.js';
import { HEADER_NAME } from '../../own-tools/openapi/parameters.js';
import { saveTools } from '../../own-tools/openapi/save.js';
import { toolFile, type Imported } from '../../own-tools/openapi/tool-file.js';
import { UsageError, type Command } from '../command.js';
import type { FlagValues } from '../flags.js';
import { listing, outcome, section } from '../import-report.js';
import { print } from '../terminal.js';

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

    const { document, problems } = await readDocument(file);
    const all = operationsOf(document, flags.text('prefix') ?? '', builtinToolNames());
    if (all.length === 0) throw new ToolError('not_found', `${file} has no operations.`, problems[0]);
    const picked = new Set([...withTags(all, flags.list('tag')), ...withNames(all, flags.list('name'))]);
    const chosen = picked.size > 0 ? [...picked] : all;
    if (!out || flags.isOn('list')) {
      print(listing(chosen));
      return 0;
    }

    const api = { document, envPrefix: envPrefix ?? defaultEnvPrefix(document), ...access };
    const { tools, skipped } = convert(chosen, flags.isOn('deprecated'), api);
    const gaps = [...section('These $refs cannot be followed:', problems), ...section('Skipped:', skipped)];
    if (gaps.length > 0) print(`${gaps.join('\n\n')}\n\n`);
    if (tools.length === 0) throw new ToolError('unsupported', 'No operation could be imported.');

    const folder = localPath('.', out);
    const saved = saveTools(tools, textOf(objectOf(document.info).title), folder, flags.isOn('overwrite'));
    print(outcome(tools, saved, folder).join('\n\n'));
    return 0;
  },
} satisfies Command;

function accessFlags(flags: FlagValues): Pick<Api, 'baseUrl' | 'headers'> & { envPrefix?: string } {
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

function convert(operations: Operation[], withDeprecated: boolean, api: Api): { tools: Imported[]; skipped: string[] } {
  const tools: Imported[] = [];
  const skipped: string[] = [];
  for (const operation of operations) {
    try {
      if (operation.own.deprecated === true && !withDeprecated) {
        throw new Unsupported('it is deprecated (--deprecated imports it)');
      }
      tools.push(toolFile(operation, api));
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      skipped.push(`${operation.name} (${operation.method} ${operation.path}), because ${error.message}`);
    }
  }
  return { tools, skipped };
}
