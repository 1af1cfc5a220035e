import { ownerIdentity } from '../../catalog/view.js';
import { messageOf, ToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { Caller } from '../../core/operation.js';
import type { Content } from '../../core/result.js';
import { didYouMean, formatBytes, quote } from '../../core/text.js';
import { withCatalog } from '../assemble.js';
import type { Command } from '../command.js';
import { UsageError } from '../flags.js';
import { folderFlag, readSettings, settingFlags } from '../settings.js';
import { paint, print, printError, progressLine, stopSignal } from '../terminal.js';

const OTHER_TOOLS = 'Your own need --tools DIR, and some others --toolsets or --database. See: pegboard list';

export default {
  usage: 'call TOOL [JSON] [flags]',
  description: 'Calls a tool as a client would, and prints its result. Exits 1 if the call fails.',
  flags: {
    arg: { value: 'KEY=VALUE', repeatable: true, help: 'One argument.' },
    json: { help: 'Print the whole result as JSON.' },
    'dry-run': { help: 'Show the command or request of a tool of your own, with secrets hidden, and run nothing.' },
    ...folderFlag,
    ...settingFlags,
  },
  examples: [`pegboard call add '{"a": 0.1, "b": 0.2}'`, 'pegboard call read_file --arg path=todo.md --dir ~/notes'],
  run({ flags, positionals: [name, json, ...extra], env }) {
    if (!name) throw new UsageError('Name the tool to call. "pegboard list" shows them.');
    if (extra.length > 0) throw new UsageError(`Unexpected ${quote(extra[0])}. Put the JSON in quotes, or use --arg.`);
    const args = { ...parseJsonArguments(json), ...Object.fromEntries(flags.list('arg').map(parsePair)) };
    return withCatalog(readSettings(flags.list('dir'), flags, env), env, { live: false }, async (catalog) => {
      if (!catalog.table.tools.has(name)) {
        const meant = didYouMean(name, [...catalog.table.tools.keys()]);
        throw new ToolError('not_found', `Unknown tool ${quote(name)}. ${meant ?? OTHER_TOOLS}`);
      }
      const line = progressLine(name);
      const caller: Caller = {
        identity: ownerIdentity(catalog.host.settings),
        signal: stopSignal(),
        progress: line.update,
        log(level, data) {
          // The log message replaces the progress line, which is then redrawn below it.
          line.erase();
          printError(
            paint('dim', `${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`, process.stderr),
          );
        },
      };
      const step = flags.isOn('dry-run') ? 'dryRun' : 'callTool';
      const result = await catalog.viewFor(caller)[step](name, args).finally(line.stop);
      if (flags.isOn('json')) print(JSON.stringify(result, null, 2));
      else (result.isError ? printError : print)(result.content.map(asText).join('\n'));
      return result.isError ? 1 : 0;
    });
  },
} satisfies Command;

function parseJsonArguments(json = '{}'): JsonObject {
  let args: unknown;
  try {
    args = JSON.parse(json);
  } catch (error) {
    throw new UsageError(`The arguments are not JSON: ${messageOf(error)}. --arg KEY=VALUE needs no quoting.`);
  }
  if (!isObject(args)) throw new UsageError('The arguments must be a JSON object.');
  return args;
}

/** The value stays text: the call path turns it into what the tool's schema asks for. */
function parsePair(pair: string): [string, string] {
  const equals = pair.indexOf('=');
  if (equals < 1) throw new UsageError(`--arg takes KEY=VALUE, not ${quote(pair)}.`);
  return [pair.slice(0, equals), pair.slice(equals + 1)];
}

function asText(part: Content): string {
  if (part.type === 'text') return part.text;
  if (part.type === 'resource') return 'text' in part.resource ? part.resource.text : `[${part.resource.uri}]`;
  return `[${part.mimeType}, ${formatBytes(Buffer.byteLength(part.data, 'base64'))}: --json gives the data]`;
}
