import type { Environment, Host } from '../../core/host.js';

/** Variables that any program needs for its paths and locale. None is a secret. */
const BASIC = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+|ELECTRON_RUN_AS_NODE)$/i;
const WINDOWS =
  /^(PATHEXT|COMSPEC|SYSTEM(ROOT|DRIVE)|WINDIR|TE?MP|USER(NAME|PROFILE|DOMAIN)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*)|PROCESSOR_ARCHITECTURE)$/i;

/** The allowlisted variables of `env`, and those whose names match `also`. */
export function minimalEnv(env: Environment, also?: RegExp): Environment {
  const passes = (name: string): boolean => BASIC.test(name) || WINDOWS.test(name) || also?.test(name) === true;
  return Object.fromEntries(Object.entries(env).filter(([name]) => passes(name)));
}

/** A child's environment: the minimal one, plus `added`. */
export function childEnv(host: Host, added?: Environment): Environment {
  return { ...minimalEnv(host.env), ...added };
}

/** Reads a variable. On Windows names are case-insensitive (`PATH` is usually `Path`), and the last match wins. */
export function envVariable(env: Environment, name: string): string | undefined {
  if (process.platform !== 'win32') return env[name];
  return Object.entries(env).findLast(([key]) => key.toUpperCase() === name)?.[1];
}
