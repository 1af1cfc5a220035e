import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { ToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { quote } from '../../core/text.js';
import { VARIABLE } from '../../core/variables.js';
import type { Environment, Settings } from '../../io/host.js';
import { expandHome } from '../../io/workspace/spelling.js';
import { UsageError } from '../command.js';
import { twinOf, type FlagValues } from '../flags.js';
import type { Place } from './clients.js';
import { lastingNode, lastingPath } from './launch.js';

const DATABASES = twinOf('database');
const WRITTEN_PASSWORD = /:\/\/[^:/]*:(?!\$\{\w+\}@).+@|[?&]\w*password=(?!\$\{\w+\}(&|$))/i;

export interface Wish {
  place: Place;
  settings: Settings;
  flags: FlagValues;
  env: Environment;
  server: string;
}

/** The entry that starts the server as asked, from any working folder. It keeps what the user added to `old`. */
export function buildEntry(wish: Wish, old: JsonObject = {}): JsonObject {
  const { place, settings, env, server } = wish;
  const databases = [...settings.databases].map(
    ([name, url]) =>
      `${name}=${url.replace(/^(sqlite:)(?:\/\/)?(?!\$\{)(.+)/i, (_, scheme: string, file: string) => scheme + absolute(file))}`,
  );
  if (place.shared && databases.some((database) => WRITTEN_PASSWORD.test(database))) {
    throw secretInSharedFile(
      place,
      "Write the database's password as ${NAME}, in single quotes, and set that variable.",
    );
  }
  const { env: oldEnv, ...others } = old;
  const { [DATABASES]: oldDatabases, ...kept } = isObject(oldEnv) ? oldEnv : {};
  const variables = {
    ...kept,
    // Not as arguments, which every user of the machine can see.
    ...(databases.length > 0 && { [DATABASES]: JSON.stringify(databases) }),
    ...passedVariables(wish),
  };
  return {
    ...others,
    ...(place.client.typed && { type: 'stdio' }),
    command: lastingNode(env),
    args: [server, ...serverArguments(wish)],
    ...(Object.keys(variables).length > 0 && { env: variables }),
  };
}

function serverArguments({ settings, flags }: Wish): string[] {
  const each = (flag: string, values: string[]): string[] => values.flatMap((value) => [`--${flag}`, value]);
  return [
    ...settings.folders.map(existingFolder),
    ...each('tools', settings.toolFolders.map(existingFolder)),
    ...each('log-file', flags.list('log-file').map(absolute)),
    ...['toolsets', 'allow', 'deny', 'max-result-bytes'].flatMap((flag) => each(flag, flags.list(flag))),
    ...['read-only', 'git-hooks'].filter((flag) => flags.isOn(flag)).map((flag) => `--${flag}`),
  ];
}

/** The variables named with `--env`, and those that the database URLs and tool files use. */
function passedVariables({ place, settings, flags, env }: Wish): Record<string, string> {
  const passed: Record<string, string> = {};
  const pass = (name: string, value: string | undefined): void => {
    if (place.shared) passed[name] = `\${${place.client.variablePrefix}${name}}`;
    else if (value !== undefined) passed[name] = value;
  };
  const runsPrograms = settings.toolFolders.length > 0 || settings.toolsets.includes('git');
  if (runsPrograms && !place.shared) passed.PATH = lastingPath(env).join(path.delimiter);
  const texts = [...settings.databases.values(), ...settings.toolFolders.flatMap(toolTexts)];
  for (const [, name] of texts.join('\n').matchAll(VARIABLE)) if (name) pass(name, env[name]);
  for (const pair of flags.list('env')) {
    const [, name, value] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(pair) ?? [];
    if (!name) throw new UsageError('--env takes NAME or NAME=VALUE.');
    if (place.shared && value !== undefined)
      throw secretInSharedFile(place, `Use --env ${name}, and set that variable.`);
    if (!place.shared && (value ?? env[name]) === undefined)
      throw new UsageError(`${name} is not set. Use --env ${name}=VALUE.`);
    pass(name, value ?? env[name]);
  }
  return passed;
}

function toolTexts(folder: string): string[] {
  const files = readdirSync(existingFolder(folder)).filter(
    (name) => /\.json$/i.test(name) && !/^(package|tsconfig)/.test(name),
  );
  return files.map((name) => readFileSync(path.join(absolute(folder), name), 'utf8'));
}

function secretInSharedFile({ file }: Place, hint: string): ToolError {
  return new ToolError('denied', `Projects commit ${file}, so no secret is written to it.`, hint);
}

function absolute(typed: string): string {
  return path.resolve(expandHome(typed, homedir()));
}

function existingFolder(typed: string): string {
  const folder = absolute(typed);
  if (existsSync(folder) && statSync(folder).isDirectory()) return folder;
  throw new ToolError('not_found', `There is no folder ${quote(folder)}.`, 'Make it, or correct its name.');
}
