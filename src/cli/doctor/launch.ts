import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import type { Environment } from '../../core/host.js';
import { isObject, mapStrings, type JsonObject } from '../../core/json.js';
import type { SettingsLocation } from '../clients/clients.js';

/** The `PATH` that a desktop app gets on macOS and Linux. On Windows it gets the user's whole `PATH`. */
const BARE_PATH = '/usr/bin:/bin:/usr/sbin:/sbin';

/** How a client starts its entry. */
export interface Launch {
  program: string;
  args: string[];
  env: Environment;
  cwd: string;
}

export function launchOf({ client, shared }: SettingsLocation, entry: JsonObject, env: Environment): Launch {
  const known: Environment = { userHome: homedir(), workspaceFolder: process.cwd() };
  const expand = (text: string): string =>
    text.replace(/\$\{(env:)?(\w+)\}/g, (whole, prefix: string | undefined, name: string) => {
      if (client.variablePrefix === (prefix ?? '')) return env[name] ?? (prefix ? '' : whole);
      return (client.variablePrefix === 'env:' && known[name]) || whole;
    });
  const { command, args, env: variables, cwd } = mapStrings(entry, expand);
  return {
    program: typeof command === 'string' ? command : '',
    args: Array.isArray(args) ? args.map(String) : [],
    env: {
      ...(process.platform !== 'win32' && { PATH: BARE_PATH }),
      ...(isObject(variables) && (variables as Environment)),
    },
    cwd: typeof cwd === 'string' ? cwd : shared ? process.cwd() : path.parse(tmpdir()).root,
  };
}

/** Where the arguments that name the program end, and Pegboard's own begin. */
export function ownArgumentsStart({ program, args }: Launch): number {
  if (/pegboard(\.cmd)?$/.test(program)) return 0;
  return args.findIndex((arg) => /(^|[\\/])index\.js$|^mcp-server-pegboard(@|$)/.test(arg)) + 1;
}
