import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { builtinToolNames } from '../../catalog/builtin.js';
import { codeOf, messageOf, ToolError } from '../../core/errors.js';
import { didYouMean, quote } from '../../core/text.js';
import { shellQuote } from '../../own-tools/bindings/command/argv.js';
import { checkName } from '../../own-tools/loading/lint.js';
import { schemaFileName } from '../../own-tools/loading/scan.js';
import { localPath } from '../../own-tools/local-path.js';
import { copySupportFiles, starters, type Starter } from '../../own-tools/starters.js';
import type { Command } from '../command.js';
import { UsageError } from '../flags.js';
import { print } from '../terminal.js';

const KINDS = Object.keys(starters);

export default {
  usage: 'new NAME [flags]',
  description: 'Writes a working tool, prompt or resource for you to change. It never replaces one.',
  flags: {
    kind: { value: 'KIND', help: `One of ${KINDS.join(', ')}. Default: module, a TypeScript function.` },
    tools: { value: 'DIR', repeatable: true, help: 'The folder to write to. Default: ./tools.' },
  },
  examples: ['pegboard new shout --tools ~/tools', 'pegboard new get_ticket --kind http'],
  run({ flags, positionals: [name, extra] }) {
    if (!name) throw new UsageError('Name the tool, as in: pegboard new shout');
    if (extra !== undefined) throw new UsageError(`Unexpected ${quote(extra)}. Use --kind KIND and --tools DIR.`);
    const kind = flags.text('kind')?.toLowerCase() ?? 'module';
    if (!KINDS.includes(kind)) {
      throw new UsageError(
        `Unknown kind ${quote(kind)}. ${didYouMean(kind, KINDS) ?? `There are: ${KINDS.join(', ')}.`}`,
      );
    }
    refuseBadName(name);

    const folder = localPath('.', flags.list('tools')[0] ?? 'tools');
    const starter = starters[kind]!(name);
    for (const file of write(starter, folder)) print(`Wrote ${file}`);
    const flag = `--tools ${shellQuote(folder)}`;
    if (starter.tryWith) print(`\nTry it:\n  pegboard call ${name} ${flag} ${starter.tryWith}`);
    print(`\nTo give it to a client, add this to Pegboard's arguments there:\n  ${flag}`);
    return 0;
  },
} satisfies Command;

function refuseBadName(name: string): void {
  if (checkName(name).length > 0) {
    throw new UsageError(`${quote(name)} will not do as a name. Use a few letters a to z, digits, _ and -.`);
  }
  if (!schemaFileName(`${name}.json`)) throw new UsageError(`${name}.json is taken for another program's file.`);
  if (builtinToolNames().includes(name)) {
    throw new UsageError(`${quote(name)} is the name of a built-in tool.`);
  }
}

function write({ files, supportFiles }: Starter, folder: string): string[] {
  const texts = new Map(Object.entries(files).map(([name, text]) => [path.join(folder, name), text]));
  try {
    const present = [...texts.keys()].find((file) => lstatSync(file, { throwIfNoEntry: false }));
    if (present) throw new ToolError('conflict', `${present} exists already.`, 'Choose another name.');
    copySupportFiles(folder, supportFiles);
    // The handler first, so that a running server never sees its tool without it.
    for (const [file, text] of [...texts].reverse()) {
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, text, { flag: 'wx' });
    }
    return [...texts.keys()];
  } catch (error) {
    if (error instanceof ToolError || !codeOf(error)) throw error;
    throw new ToolError('failed', `${folder} cannot be written to: ${messageOf(error)}.`);
  }
}
