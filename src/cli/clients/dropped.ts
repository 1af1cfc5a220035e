import type { Settings } from '../../core/host.js';
import type { JsonObject } from '../../core/json.js';

/**
 * The flags of `old` that hold the server back, and that `next` lacks. `namesToolsets` is set if `next` was given
 * `--toolsets`, so that what it adds was asked for.
 */
export function droppedGuards(old: Settings, next: Settings, namesToolsets: boolean): string[] {
  const gainsToolsets = !namesToolsets && missing(chosenToolsets(next), chosenToolsets(old)).length > 0;
  return [
    ...(gainsToolsets ? [`--toolsets ${chosenToolsets(old).join() || 'none'}`] : []),
    ...(old.readOnly && !next.readOnly ? ['--read-only'] : []),
    ...missing(old.deny, next.deny).map((glob) => `--deny '${glob}'`),
    ...missing(old.disabled, next.disabled).map((tool) => `--disable ${tool}`),
    ...(old.auditLog && !next.auditLog ? [`--audit-log '${old.auditLog}'`] : []),
  ];
}

/** The names alone of such flags, for an entry whose values cannot be read. */
export function guardFlagsIn({ args }: JsonObject): string[] {
  return [args]
    .flat()
    .flatMap((arg) => /^--(?:toolsets|read-only|deny|disable|audit-log)\b/.exec(String(arg))?.[0] ?? []);
}

/** What `old` offers, and `next` does not. A database goes by its name, as its URL may hold a password. */
export function droppedSources(old: Settings, next: Settings): string[] {
  return [
    ...missing(chosenToolsets(old), chosenToolsets(next)).map((name) => `the ${name} toolset`),
    ...missing(old.folders, next.folders).map((folder) => `the folder ${folder}`),
    ...missing(old.toolFolders, next.toolFolders).map((folder) => `the tools in ${folder}`),
    ...missing([...old.databases.keys()], [...next.databases.keys()]).map((name) => `the database ${name}`),
  ];
}

/** Without `database`, which comes and goes with `--database`. */
function chosenToolsets({ toolsets }: Settings): string[] {
  return toolsets.filter((name) => name !== 'database');
}

function missing(old: readonly string[], next: readonly string[]): string[] {
  return old.filter((one) => !next.includes(one));
}
