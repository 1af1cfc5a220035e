import path from 'node:path';
import { builtinSource } from '../../catalog/builtin.js';
import { count } from '../../core/text.js';
import { checkFolders, type CheckReport } from '../../own-tools/check.js';
import { formatDiagnostic } from '../../own-tools/diagnostics.js';
import { withHost } from '../assemble.js';
import type { Command } from '../command.js';
import { UsageError } from '../flags.js';
import { readSettings, settingFlags } from '../settings.js';
import { paint, print } from '../terminal.js';

export default {
  usage: 'check DIR… [flags]',
  description:
    'Reports each mistake in folders of tools, with its file, line and fix, and lists the variables that are not masked. It loads handlers, but calls nothing. Exits 1 if it finds a mistake.',
  flags: {
    json: { help: 'Print the problems as JSON.' },
    tools: settingFlags.tools!,
    toolsets: settingFlags.toolsets!,
    database: settingFlags.database!,
  },
  examples: ['pegboard check ~/tools', 'pegboard check ~/tools --database shop=sqlite:shop.db'],
  async run({ flags, positionals, env }) {
    const settings = readSettings([], flags, env);
    const toolFolders = positionals.length > 0 ? positionals : settings.toolFolders;
    if (toolFolders.length === 0) throw new UsageError('Name the folder to check.');
    const { files, diagnostics, unmasked } = await withHost(
      { ...settings, toolFolders },
      env,
      { live: false },
      (host) => checkFolders(host, builtinSource(host.settings).entries),
    );
    if (flags.isOn('json')) {
      print(JSON.stringify({ files, problems: diagnostics, unmasked }, null, 2));
    } else {
      for (const diagnostic of diagnostics) {
        print(
          paint(
            diagnostic.warning ? 'yellow' : 'red',
            formatDiagnostic({ ...diagnostic, file: shortened(diagnostic.file) }),
          ),
        );
      }
      if (unmasked.length > 0) print(unmaskedList(unmasked));
      const warnings = diagnostics.filter(({ warning }) => warning).length;
      const found = `${count(diagnostics.length - warnings, 'error')}, ${count(warnings, 'warning')}`;
      print(`${count(files, 'file')} checked: ${diagnostics.length > 0 ? found : paint('green', 'no problems')}.`);
    }
    return diagnostics.length > 0 ? 1 : 0;
  },
} satisfies Command;

/** A line for each variable, as an imported API has hundreds of files that share a few. */
function unmaskedList(unmasked: CheckReport['unmasked']): string {
  const names = [...new Set(unmasked.flatMap(({ variables }) => variables))].sort();
  const lines = names.map((name) => {
    const users = unmasked.filter(({ variables }) => variables.includes(name));
    return `  ${name}, in ${users.length === 1 ? shortened(users[0]!.file) : count(users.length, 'file')}`;
  });
  return ['Not masked in results (for a secret, add "mask": { "NAME": true }):', ...lines].join('\n');
}

function shortened(file: string): string {
  const relative = path.relative('.', file);
  // From the root, where `doctor` runs this as a client would, the path would only lose its first slash.
  const isFromRoot = path.parse(file).root + relative === file;
  return relative === '' || relative.startsWith('..') || isFromRoot ? file : relative;
}
