import { existsSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../core/errors.js';
import type { Environment, Settings } from '../../core/host.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { quote } from '../../core/text.js';
import { VARIABLE } from '../../core/variables.js';
import { decodeText } from '../../formats/text/decode.js';
import { scanToolFolders } from '../../own-tools/loading/scan.js';
import { localPath } from '../../own-tools/local-path.js';
import { sqliteFileOf } from '../../sql/url.js';
import { envVariableOf, PACKED_VARIABLES, unpackVariables, UsageError, type FlagValues } from '../flags.js';
import { referenceTo, type SettingsLocation } from './clients.js';
import { REMOTE_KEYS, withoutKeys } from './remote.js';
import { stableNode, stablePath } from './stable-paths.js';

const DATABASES = envVariableOf('database');
const WRITTEN_PASSWORD = /:\/\/[^:/]*:(?!\$\{\w+\}@).+@|[?&]\w*password=(?!\$\{\w+\}(&|$))/i;

interface InstallOptions {
  location: SettingsLocation;
  settings: Settings;
  flags: FlagValues;
  env: Environment;
  server: string;
}

/** The entry that starts the server as asked, from any working folder. It keeps what the user added to `old`. */
export function buildEntry(options: InstallOptions, old: JsonObject = {}): JsonObject {
  const { location, settings, env, server } = options;
  const databases = [...settings.databases].map(([name, url]) => `${name}=${withAbsoluteFile(url)}`);
  if (location.shared && databases.some((database) => WRITTEN_PASSWORD.test(database))) {
    throw secretInSharedFile(
      location,
      "Write the database's password as ${NAME}, in single quotes, and set that variable.",
    );
  }
  const { env: oldEnv, ...others } = withoutKeys(old, REMOTE_KEYS);
  const kept = isObject(oldEnv) ? (oldEnv as Environment) : {};
  const passed = { ...unpackVariables(kept), ...passedVariables(options) };
  const variables = {
    ...withoutKeys(kept, [DATABASES, PACKED_VARIABLES, ...Object.keys(passed)]),
    // URLs may hold passwords, and command-line arguments are visible to every user of the machine.
    ...(databases.length > 0 && { [DATABASES]: unexpandableJson(databases) }),
    ...(location.shared || location.client.variablePrefix === undefined ? passed : packExpandable(passed)),
  };
  return {
    ...others,
    ...(location.client.typed && { type: 'stdio' }),
    command: stableNode(env),
    args: [server, ...serverArguments(options)],
    ...(Object.keys(variables).length > 0 && { env: variables }),
  };
}

/**
 * Clients expand `${NAME}` in an entry, and Gemini CLI also `$NAME` and `%NAME%`. They share no escape, but none looks
 * into a JSON one. So `${NAME}` in a URL reaches the server, which knows how to put a password there.
 */
function unexpandableJson(values: string[]): string {
  return JSON.stringify(values).replaceAll('$', '\\u0024').replaceAll('%', '\\u0025');
}

/** Moves the values that a client would rewrite, such as the password `pa$word`, to where it leaves them alone. */
function packExpandable(variables: Environment): Environment {
  const names = Object.keys(variables).filter((name) => /\$|%\w+%/.test(variables[name]!));
  if (names.length === 0) return variables;
  const packed = unexpandableJson(names.map((name) => `${name}=${variables[name]}`));
  return { ...(withoutKeys(variables, names) as Environment), [PACKED_VARIABLES]: packed };
}

/** The variables that `entry` gives the server. */
export function variablesOf(entry: JsonObject): Environment {
  const written = isObject(entry.env) ? (entry.env as Environment) : {};
  return { ...written, ...unpackVariables(written) };
}

function serverArguments({ settings, flags }: InstallOptions): string[] {
  const each = (flag: string, values: string[]): string[] => values.flatMap((value) => [`--${flag}`, value]);
  return [
    ...settings.folders.map(existingFolder),
    ...each('tools', settings.toolFolders.map(existingFolder)),
    ...['log-file', 'audit-log'].flatMap((flag) => each(flag, flags.list(flag).filter(Boolean).map(absolute))),
    ...['toolsets', 'disable', 'allow', 'deny', 'max-result-bytes'].flatMap((flag) => each(flag, flags.list(flag))),
    ...['trust-database', 'database-timeout'].flatMap((flag) => each(flag, flags.list(flag))),
    ...['read-only', 'git-hooks'].filter((flag) => flags.isOn(flag)).map((flag) => `--${flag}`),
  ];
}

/** The variables named with `--env`, and those that the database URLs and tool files use. */
function passedVariables({ location, settings, flags, env }: InstallOptions): Record<string, string> {
  const passed: Record<string, string> = {};
  const pass = (name: string, value: string | undefined): void => {
    if (location.shared) passed[name] = referenceTo(name, location.client);
    else if (value !== undefined) passed[name] = value;
  };
  const runsPrograms = settings.toolFolders.length > 0 || settings.toolsets.includes('git');
  if (runsPrograms && !location.shared) passed.PATH = stablePath(env).join(path.delimiter);
  for (const name of usedVariables(settings, env)) pass(name, env[name]);
  for (const pair of flags.list('env')) {
    const [, name, value] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(pair) ?? [];
    if (!name) throw new UsageError('--env takes NAME or NAME=VALUE.');
    if (location.shared && value !== undefined)
      throw secretInSharedFile(location, `Use --env ${name}, and set that variable.`);
    if (!location.shared && (value ?? env[name]) === undefined)
      throw new UsageError(`${name} is not set. Use --env ${name}=VALUE.`);
    pass(name, value ?? env[name]);
  }
  return passed;
}

/** The variables that the database URLs and the user's files name. One with a fallback counts only if it is set. */
function usedVariables({ databases, toolFolders }: Settings, env: Environment): Set<string> {
  const { locations } = scanToolFolders(toolFolders);
  const files = locations.map(({ file }) => attempt(() => decodeText(readFileSync(file), file)) ?? '');
  const uses = [...databases.values(), ...files].flatMap((text) => [...text.matchAll(VARIABLE)]);
  return new Set(uses.flatMap(([, name, fallback]) => (name && (fallback === undefined || env[name]) ? name : [])));
}

/** Names each variable that the server needs and will not get as it is. */
export function variableWarnings(
  { location: { client, shared }, settings, env }: InstallOptions,
  entry: JsonObject,
): string[] {
  const given = variablesOf(entry);
  const missing = [...usedVariables(settings, env)].filter((name) => !(name in given));
  const rewritten = Object.keys(given).filter((name) => shared && client.expandsLikeShell && env[name]?.includes('$'));
  return [
    ...missing.map((name) => `${name} is not set, so what uses it will fail. Add: --env ${name}=VALUE`),
    ...rewritten.map((name) => `${name} holds a $, which ${client.title} will expand. Leave out --project to keep it.`),
  ];
}

function secretInSharedFile({ file }: SettingsLocation, hint: string): ToolError {
  return new ToolError('denied', `Projects commit ${file}, so no secret is written to it.`, hint);
}

function withAbsoluteFile(url: string): string {
  const file = sqliteFileOf(url);
  return file && !file.startsWith('${') ? `sqlite:${absolute(file)}` : url;
}

function absolute(typed: string): string {
  return localPath('.', typed);
}

function existingFolder(typed: string): string {
  const folder = absolute(typed);
  if (existsSync(folder) && statSync(folder).isDirectory()) return folder;
  throw new ToolError('not_found', `There is no folder ${quote(folder)}.`, 'Make it, or correct its name.');
}
