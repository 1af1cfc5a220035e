import type { Environment } from '../../core/host.js';

/** What any program needs to find its files and speak the user's language. None of it is a secret. */
const BASIC = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+|ELECTRON_RUN_AS_NODE)$/i;
const WINDOWS =
  /^(PATHEXT|COMSPEC|SYSTEM(ROOT|DRIVE)|WINDIR|TE?MP|USER(NAME|PROFILE|DOMAIN)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*)|PROCESSOR_ARCHITECTURE)$/i;

/** The few variables of `env` that a child gets, and those whose names match `also`. */
export function minimalEnv(env: Environment, also?: RegExp): Environment {
  const passes = (name: string): boolean => BASIC.test(name) || WINDOWS.test(name) || also?.test(name) === true;
  return Object.fromEntries(Object.entries(env).filter(([name]) => passes(name)));
}

/** Windows takes a variable's name in any letter case, and usually spells this one `Path`. The last given wins. */
export function variable(env: Environment, name: string): string | undefined {
  if (process.platform !== 'win32') return env[name];
  return Object.entries(env).findLast(([key]) => key.toUpperCase() === name)?.[1];
}
