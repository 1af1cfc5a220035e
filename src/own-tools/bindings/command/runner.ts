import path from 'node:path';
import { ToolError } from '../../../core/errors.js';
import type { JsonObject } from '../../../core/json.js';
import type { Redact } from '../../../core/redact.js';
import { runProcess, type ProcessOptions, type ProcessResult } from '../../../system/process/run.js';
import { localPath, programPath } from '../../local-path.js';
import { fill, fillMembers, parseMembers, parseTemplate } from '../../placeholders.js';
import { excerpt, type Runner, type UserTool } from '../binding.js';
import type { CommandKeys } from '../keys.js';
import { compileArgv, shellQuote } from './argv.js';

export function commandRunner({ keys, folder, schema, variables, host }: UserTool<CommandKeys>): Runner {
  const [name, ...elements] = keys.command;
  const program = programPath(folder, variables.expand(name));
  const argvFor = compileArgv(elements, schema, variables);
  const cwd = parseTemplate(keys.cwd ?? '.', variables);
  const env = parseMembers(keys.env, variables);
  const stdin = keys.stdin === undefined ? undefined : parseTemplate(keys.stdin, variables);
  const commandFor = (args: JsonObject): ProcessOptions & { stdin?: string } => ({
    program,
    args: argvFor(args),
    cwd: localPath(folder, fill(cwd, args)),
    env: fillMembers(env, args),
    stdin: stdin && fill(stdin, args),
  });

  return {
    async run(args, { signal }) {
      const finished = await runProcess(host, { ...commandFor(args), signal });
      if (finished.code !== 0) throw failure(path.basename(program), finished, variables.redact);
      const stdout = finished.stdout.toString();
      if (keys.output) return stdout;
      const stderr = excerpt(finished.stderr.toString(), 'end', variables.redact);
      if (stderr === '') return stdout || 'Done, with no output.';
      return `${stdout}${/[^\n]$/.test(stdout.slice(-1)) ? '\n' : ''}[stderr]\n${stderr}`;
    },

    describe(args) {
      const command = commandFor(args);
      // Each word is redacted before it is quoted, as a quoted secret would no longer match.
      const shown = (word: string): string => shellQuote(variables.redact(word));
      return [
        `Would run: ${[program, ...command.args].map(shown).join(' ')}`,
        `cwd: ${command.cwd}`,
        ...Object.entries(command.env ?? {}).map(([name, value = '']) => `env: ${name}=${shown(value)}`),
        ...(command.stdin === undefined ? [] : [`stdin: ${command.stdin}`]),
      ].join('\n');
    },
  };
}

function failure(program: string, { code, killedBy, stdout, stderr }: ProcessResult, redact: Redact): ToolError {
  const ends = Object.entries({ stdout, stderr }).flatMap(([name, bytes]) => {
    const end = excerpt(bytes.toString(), 'end', redact);
    return end === '' ? [] : `[${name}]\n${end}`;
  });
  const status = killedBy ? `was ended by ${killedBy}` : `exited with code ${code}`;
  return new ToolError('failed', [`${program} ${status}.`, ...ends].join('\n'));
}
