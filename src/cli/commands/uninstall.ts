import { quote } from '../../core/text.js';
import { chooseLocation, clientIds, findClient } from '../clients/clients.js';
import { SettingsFile } from '../clients/settings-file.js';
import type { Command } from '../command.js';
import { UsageError } from '../flags.js';
import { paint, print } from '../terminal.js';

export default {
  usage: 'uninstall CLIENT [flags]',
  description: `Takes Pegboard's entry out of a client's settings. Saved file versions stay.\nCLIENT is one of: ${clientIds.join(', ')}.`,
  flags: {
    project: { help: "Use this folder's settings, and not your own." },
    'dry-run': { help: 'Say what would change, and change nothing.' },
  },
  examples: ['pegboard uninstall claude-desktop'],
  async run({ flags, positionals: [id, extra], env }) {
    if (extra !== undefined) throw new UsageError(`Unexpected ${quote(extra)}. Name one client.`);
    const location = chooseLocation(findClient(id), flags.isOn('project'), env);
    const file = new SettingsFile(location);
    if (!file.entry) {
      print(`${location.file} has no pegboard entry.`);
    } else if (flags.isOn('dry-run')) {
      file.textWith(undefined);
      print(`Would remove pegboard from ${location.file}.`);
    } else {
      const backup = await file.save(undefined, env);
      print(`${paint('green', 'Removed')} pegboard from ${location.file}.\nBackup of the file as it was: ${backup}`);
      print(`Restart ${location.client.title}.`);
    }
    return 0;
  },
} satisfies Command;
