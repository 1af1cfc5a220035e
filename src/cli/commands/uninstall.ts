import { quote } from '../../core/text.js';
import { clientIds, choosePlace, findClient } from '../clients/clients.js';
import { SettingsFile } from '../clients/settings-file.js';
import { UsageError, type Command } from '../command.js';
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
    const place = choosePlace(findClient(id), flags.isOn('project'), env);
    const file = new SettingsFile(place);
    if (!file.entry) {
      print(`${place.file} has no pegboard entry.`);
    } else if (flags.isOn('dry-run')) {
      file.textWith(undefined);
      print(`Would remove pegboard from ${place.file}.`);
    } else {
      const backup = await file.save(undefined, env);
      print(`${paint('green', 'Removed')} pegboard from ${place.file}.\nBackup of the file as it was: ${backup}`);
      print(`Restart ${place.client.title}.`);
    }
    return 0;
  },
} satisfies Command;
