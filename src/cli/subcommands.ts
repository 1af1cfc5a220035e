import type { Command } from './command.js';

/** Each is loaded only when it is run. */
export const subcommands = new Map<string, { summary: string; load: () => Promise<{ default: Command }> }>([
  ['install', { summary: "Enter Pegboard in a client's settings.", load: () => import('./commands/install.js') }],
  ['uninstall', { summary: "Take it out of a client's settings.", load: () => import('./commands/uninstall.js') }],
  ['doctor', { summary: 'Find out why a client does not show it.', load: () => import('./commands/doctor.js') }],
  ['list', { summary: 'Show the tools that a client would get.', load: () => import('./commands/list.js') }],
  ['call', { summary: 'Call a tool from the shell.', load: () => import('./commands/call.js') }],
  ['new', { summary: 'Start a tool of your own.', load: () => import('./commands/new.js') }],
  ['check', { summary: 'Find the mistakes in a folder of tools.', load: () => import('./commands/check.js') }],
  ['import', { summary: 'Make tools from an OpenAPI document.', load: () => import('./commands/import.js') }],
]);
