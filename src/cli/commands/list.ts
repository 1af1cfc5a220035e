import { ownerIdentity } from '../../catalog/view.js';
import type { Tool } from '../../core/entries.js';
import { toolListing } from '../../mcp/listings.js';
import { withCatalog } from '../assemble.js';
import type { Command } from '../command.js';
import { folderFlag, readSettings, settingFlags } from '../settings.js';
import { print } from '../terminal.js';

export default {
  usage: 'list [flags]',
  description: 'Shows the tools that a client would get with the same flags.',
  flags: { json: { help: 'Print the tools as tools/list gives them.' }, ...folderFlag, ...settingFlags },
  examples: ['pegboard list', 'pegboard list --tools ~/tools --toolsets none --json'],
  run: ({ flags, positionals, env }) =>
    withCatalog(readSettings([...positionals, ...flags.list('dir')], flags, env), env, { live: false }, (catalog) => {
      const tools = catalog.viewFor({ identity: ownerIdentity(catalog.host.settings) }).tools();
      print(
        flags.isOn('json')
          ? JSON.stringify({ tools: tools.map(toolListing) }, null, 2)
          : tools.map(describe).join('\n'),
      );
      return 0;
    }),
} satisfies Command;

function describe({ name, effect, schema: { properties = {}, required = [], description = '' } }: Tool): string {
  const names = Object.keys(properties).map((argument) => (required.includes(argument) ? argument : `${argument}?`));
  return `${name}(${names.join(', ')})${effect === 'read' ? '' : ` [${effect}]`}\n    ${description}`;
}
