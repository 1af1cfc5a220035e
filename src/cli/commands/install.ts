import { isDeepStrictEqual } from 'node:util';
import { ToolError } from '../../core/errors.js';
import type { Environment, Settings } from '../../core/host.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { isSecureUrl } from '../../mcp/http/options.js';
import { withCatalog } from '../assemble.js';
import { chooseLocation, clientIds, findClient, type SettingsLocation } from '../clients/clients.js';
import { droppedGuards, droppedSources, guardFlagsIn } from '../clients/dropped.js';
import { buildEntry, variablesOf, variableWarnings } from '../clients/entry.js';
import { buildRemoteEntry, readServerUrl } from '../clients/remote.js';
import { SettingsFile } from '../clients/settings-file.js';
import { stableServer } from '../clients/stable-paths.js';
import type { Command } from '../command.js';
import { launchOf, settingsOf } from '../doctor/launch.js';
import { UsageError, type FlagValues } from '../flags.js';
import { readSettings, settingFlags } from '../settings.js';
import { paint, print } from '../terminal.js';

const TOKEN_VARIABLE = 'PEGBOARD_TOKEN';

interface Request {
  location: SettingsLocation;
  folders: string[];
  flags: FlagValues;
  env: Environment;
}

interface Plan {
  entry: JsonObject;
  warnings: string[];
  /** Runs before the entry is written. */
  prepare?: () => void;
  /** Runs after it, and returns more warnings. */
  check?: () => Promise<string[]>;
}

export default {
  usage: 'install CLIENT [DIR…] [flags]',
  description: `Enters Pegboard in a client's settings, with these folders and flags, and keeps all else there as it is.\nCLIENT is one of: ${clientIds.join(', ')}.`,
  flags: {
    project: { help: "Use this folder's settings, which a project commits, and not your own." },
    env: { value: 'NAME[=VALUE]', repeatable: true, help: 'A variable for the server, such as a key.' },
    url: { value: 'URL', help: 'Enter a server that runs elsewhere.' },
    'token-variable': {
      value: 'NAME',
      help: `With --url: where the client finds the token. Default: ${TOKEN_VARIABLE}.`,
    },
    oauth: { help: 'With --url: send no token, and let the client sign in.' },
    overwrite: { help: 'Drop the --read-only, --deny, --disable and --audit-log that the entry has now.' },
    'dry-run': { help: 'Show the entry, and change nothing.' },
    ...settingFlags,
  },
  examples: [
    'pegboard install claude-desktop ~/notes',
    'pegboard install cursor ~/project --toolsets files,git --tools ~/tools',
    "pegboard install claude-code --database 'shop=postgres://reader:${SHOP_PASSWORD}@localhost/shop'",
    'pegboard install codex --url https://mcp.example.com/mcp',
  ],
  async run({ flags, positionals: [id, ...folders], env }) {
    const location = chooseLocation(findClient(id), flags.isOn('project'), env);
    const { client } = location;
    const file = new SettingsFile(location);
    if (file.rejection) {
      throw new ToolError('failed', file.rejection, 'The file is untouched. Put that right, and try again.');
    }
    const plan = flags.text('url') === undefined ? planLocal : planRemote;
    const { entry, warnings, prepare, check } = await plan({ location, folders, flags, env }, file.entry);
    for (const warning of warnings) print(paint('yellow', warning));
    const shown = JSON.stringify(withoutValues(entry), null, 2);
    if (flags.isOn('dry-run')) {
      file.textWith(entry);
      print(`Would write this entry to ${location.file}:\n${shown}`);
      return 0;
    }
    prepare?.();
    if (isDeepStrictEqual(entry, file.entry)) {
      print(`${location.file} already has this entry.`);
    } else {
      const backup = await file.save(entry, env);
      print(`${paint('green', file.entry ? 'Updated' : 'Added')} pegboard in ${location.file}:\n${shown}`);
      if (backup) print(`Backup of the file as it was: ${backup}`);
    }
    for (const warning of (await check?.()) ?? []) print(paint('yellow', warning));
    if (client.note) print(client.note);
    print(`${paint('bold', client.restart)}\nIf the tools do not show, run: pegboard doctor ${client.id}`);
    return 0;
  },
} satisfies Command;

async function planLocal(request: Request, old: JsonObject | undefined): Promise<Plan> {
  const { location, folders, flags, env } = request;
  const stray = ['token-variable', 'oauth'].find((flag) => flags.list(flag).length > 0);
  if (stray) throw new UsageError(`--${stray} needs --url.`);
  const settings = readSettings(folders, flags, env);
  const server = stableServer(env);
  const options = { location, settings, flags, env, server: server.file };
  const entry = buildEntry(options, old);
  const [next, serverEnv] = startOf(location, entry, env);
  const warnings = [...(old ? compareWithOld(request, old, entry, next) : []), ...variableWarnings(options, entry)];
  // Throws what the server would. Opening the audit log creates it, which a dry run must not.
  await withCatalog(
    flags.isOn('dry-run') ? { ...next, auditLog: undefined } : next,
    serverEnv,
    { live: false },
    () => {},
  );
  if (settings.folders.length === 0 && settings.toolsets.includes('files')) {
    warnings.push(
      location.client.lacksRoots
        ? `No folder was named, and ${location.client.title} offers no roots, so the file tools will not work. Name a folder.`
        : 'No folder was named, so the file tools work only in those that the client offers as roots.',
    );
  }
  async function check(): Promise<string[]> {
    if (settings.databases.size === 0) return [];
    const { tryDatabases } = await import('../clients/try-databases.js');
    // A project's file holds only references to variables.
    return tryDatabases(settings, location.shared ? env : { ...env, ...variablesOf(entry) });
  }
  return { entry, warnings, prepare: server.copyFromCache, check };
}

/** What the server would get if the client started `entry`. Throws where it would refuse its flags. */
function startOf(location: SettingsLocation, entry: JsonObject, env: Environment): [Settings, Environment] {
  const launch = launchOf(location, entry, env);
  const serverEnv = { ...env, ...launch.env };
  return [settingsOf({ ...launch, env: serverEnv }), serverEnv];
}

/** A broken entry is no error, as installing again is how it is mended. */
function settingsIfValid(location: SettingsLocation, entry: JsonObject, env: Environment): Settings | undefined {
  try {
    return startOf(location, entry, env)[0];
  } catch {
    return undefined;
  }
}

/** Warnings on what the old entry has and `next` lacks. Refuses to lift a restriction unless asked to. */
function compareWithOld(
  { location, flags, env }: Request,
  old: JsonObject,
  entry: JsonObject,
  next: Settings,
): string[] {
  const before = settingsIfValid(location, old, env);
  const guards = before
    ? droppedGuards(before, next, flags.list('toolsets').length > 0)
    : guardFlagsIn(old).filter((flag) => !guardFlagsIn(entry).includes(flag));
  if (guards.length > 0 && !flags.isOn('overwrite')) {
    throw new ToolError(
      'conflict',
      `Nothing was changed, as the entry would lose ${guards.join(' ')}.`,
      'Give those flags again, or drop them with --overwrite.',
    );
  }
  if (!before) return ['The flags of the old entry could not be read, and are not kept.'];
  const dropped = [...guards, ...droppedSources(before, next)];
  return dropped.length > 0 ? [`The new entry replaces the old one, and lacks ${dropped.join(', ')}.`] : [];
}

function planRemote({ location: { client }, folders, flags, env }: Request, old: JsonObject | undefined): Plan {
  const stray = ['env', ...Object.keys(settingFlags)].find((flag) => flags.list(flag).length > 0);
  if (folders.length > 0 || stray) {
    throw new UsageError(
      `With --url, ${stray ? `--${stray}` : 'a folder'} is given where the server starts, not here.`,
    );
  }
  const named = flags.text('token-variable');
  if (named !== undefined && flags.isOn('oauth')) throw new UsageError('Give --token-variable or --oauth, not both.');
  // Upper case only, so that a token which is pasted here is not taken for a name and written to the file.
  if (named !== undefined && !/^[A-Z_][A-Z\d_]*$/.test(named)) {
    throw new UsageError("--token-variable takes a variable's name in upper case, not the token.");
  }
  const variable = flags.isOn('oauth') ? undefined : (named ?? TOKEN_VARIABLE);
  const url = readServerUrl(flags.text('url')!);
  const warnings = [
    ...(variable && !env[variable]
      ? [`${variable} is not set. Set it to your token where ${client.title} starts.`]
      : []),
    ...(isSecureUrl(url)
      ? []
      : [`${url.host} is reached without TLS, so the token and all results can be read on the way.`]),
  ];
  return { entry: buildRemoteEntry(client, url, variable, old), warnings };
}

/** Variables and headers may hold secrets, as may sign-in settings that the user added. */
function withoutValues(entry: JsonObject): JsonObject {
  const hide = (value: unknown): unknown =>
    typeof value === 'string' && /^Bearer \$\{[\w:]+\}$/.test(value) ? value : '…';
  const hideAll = (map: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(map).map(([name, value]) => [name, hide(value)]));
  return Object.fromEntries(
    Object.entries(entry).map(([key, value]) => [key, isObject(value) ? hideAll(value) : value]),
  );
}
