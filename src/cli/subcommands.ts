/** Each has a file of its name in `commands/`, loaded only when it is run. */
export const subcommands = new Map([
  ['install', "Enter Pegboard in a client's settings."],
  ['uninstall', "Take it out of a client's settings."],
  ['doctor', 'Find out why a client does not show it.'],
  ['list', 'Show the tools that a client would get.'],
  ['call', 'Call a tool from the shell.'],
  ['new', 'Start a tool of your own.'],
  ['check', 'Find the mistakes in a folder of tools.'],
  ['import', 'Make tools from an OpenAPI document.'],
]);
