import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import type { Environment, Settings } from '../../core/host.js';
import { mapStrings, type JsonObject } from '../../core/json.js';
import type { Client, SettingsLocation } from '../clients/clients.js';
import { variablesOf } from '../clients/entry.js';
import { parseFlags } from '../flags.js';
import { readSettings, settingFlags } from '../settings.js';

/** The `PATH` that a desktop app gets on macOS and Linux. On Windows it gets the user's whole `PATH`. */
const BARE_PATH = '/usr/bin:/bin:/usr/sbin:/sbin';

/** How a client starts its entry. */
export interface Launch {
  program: string;
  args: string[];
  env: Environment;
  cwd: string;
}

const REFERENCE = /\$\{(env:)?(\w+)(?::-([^}]*))?\}/g;
const SHELL_REFERENCE = /\\\$|\$\{(\w+)\}|\$([A-Za-z_]\w*)/g;

/** The entry with its variables filled in, as its client does it. */
export function expandEntry(
  client: Client,
  entry: JsonObject,
  env: Environment,
  onUnset?: (name: string) => void,
): JsonObject {
  const known: Environment = { userHome: homedir(), workspaceFolder: process.cwd() };
  const expanded = mapStrings(entry, (text) =>
    text.replace(REFERENCE, (whole, prefix: string | undefined, name: string, fallback: string | undefined) => {
      if (client.variablePrefix !== (prefix ?? '')) return (client.variablePrefix === 'env:' && known[name]) || whole;
      const value = env[name] || fallback;
      if (value === undefined) onUnset?.(name);
      return value ?? env[name] ?? (prefix ? '' : whole);
    }),
  );
  if (!client.expandsLikeShell) return expanded;
  const expandAgain = (text: string): string =>
    text.replace(SHELL_REFERENCE, (whole, braced?: string, bare?: string) =>
      whole === '\\$' ? '$' : (env[braced ?? bare!] ?? ''),
    );
  return { ...expanded, ...mapStrings({ env: expanded.env, headers: expanded.headers }, expandAgain) };
}

export function launchOf({ client, shared }: SettingsLocation, entry: JsonObject, env: Environment): Launch {
  const expanded = expandEntry(client, entry, env);
  const { command, args, cwd } = expanded;
  return {
    program: typeof command === 'string' ? command : '',
    args: Array.isArray(args) ? args.map(String) : [],
    env: {
      ...(process.platform !== 'win32' && { PATH: BARE_PATH }),
      ...variablesOf(expanded),
    },
    cwd: typeof cwd === 'string' ? cwd : shared ? process.cwd() : path.parse(tmpdir()).root,
  };
}

/** Where the arguments that name the program end, and Pegboard's own begin. */
export function ownArgumentsStart({ program, args }: Launch): number {
  if (/pegboard(\.cmd)?$/.test(program)) return 0;
  return args.findIndex((arg) => /(^|[\\/])index\.js$|^mcp-server-pegboard(@|$)/.test(arg)) + 1;
}

/** The settings that the server would start with. Throws where it would refuse its flags. */
export function settingsOf(launch: Launch): Settings {
  const { flags, positionals } = parseFlags(launch.args.slice(ownArgumentsStart(launch)), settingFlags, launch.env);
  return readSettings(positionals, flags, launch.env);
}
