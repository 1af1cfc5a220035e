import { isUtf8 } from 'node:buffer';
import path from 'node:path';
import { reportOwnTimeout } from '../../../core/deadline.js';
import { ToolError } from '../../../core/errors.js';
import type { JsonObject } from '../../../core/json.js';
import { detectFormat } from '../../../formats/registry.js';
import { runKeepingOutput, type ProcessOptions, type ProcessResult } from '../../../system/process/run.js';
import { localPath, programPath } from '../../local-path.js';
import { cutEach, type Room } from '../../long-results/cut.js';
import { isLarge, offload } from '../../long-results/offload.js';
import { fill, fillMembers, parseMembers, parseTemplate } from '../../placeholders.js';
import type { Runner, UserTool } from '../binding.js';
import { networkEnv } from '../inherited-env.js';
import type { CommandKeys } from '../keys.js';
import { compileArgv, shellQuote } from './argv.js';

export function commandRunner(tool: UserTool<CommandKeys>): Runner {
  const { keys, folder, schema, variables, host } = tool;
  const [name, ...elements] = keys.command;
  const program = programPath(folder, variables.expand(name));
  const argvFor = compileArgv(elements, schema, variables, keys.allowLeadingDash);
  const cwd = parseTemplate(keys.cwd ?? '.', variables);
  const env = parseMembers(keys.env, variables);
  const inherited = networkEnv(tool);
  const okExitCodes = new Set<number | null>([0, ...(keys.okExitCodes ?? [])]);
  const stdin = keys.stdin === undefined ? undefined : parseTemplate(keys.stdin, variables);
  const commandFor = (args: JsonObject): ProcessOptions & { stdin?: string } => ({
    program,
    args: argvFor(args),
    cwd: localPath(folder, fill(cwd, args)),
    env: fillMembers(env, args),
    stdin: stdin && fill(stdin, args),
  });

  return {
    async run(args, call) {
      const { signal } = call.context;
      const command = commandFor(args);
      reportOwnTimeout(signal);
      const finished = await runKeepingOutput(host, { ...command, env: { ...inherited, ...command.env }, signal });
      const { code, killedBy, stdout, stderr, failure } = finished;
      if (failure !== undefined) {
        if (!(failure instanceof ToolError) || failure.code === 'cancelled') throw failure as Error;
        throw await withOutput(failure, finished, call);
      }
      const status = `${path.basename(program)} ${killedBy ? `was ended by ${killedBy}` : `exited with code ${code}`}`;
      if (!okExitCodes.has(code)) throw await withOutput(new ToolError('failed', `${status}.`), finished, call);
      if (keys.output) return decode(stdout, call);
      if (stdout.length + stderr.length === 0)
        return code === 0 ? 'Done, with no output.' : `${status}, with no output.`;

      const ending = code === 0 ? '' : `[${status}.]`;
      const errors = await section('stderr', stderr, call);
      const found = detectFormat(stdout, '');
      // Text may hold NUL bytes, as that of `find -print0` does.
      if (found.kind === 'text' || (found.kind === 'binary' && !found.container && isUtf8(stdout))) {
        return joinSections([await decode(stdout, call), errors, ending], call);
      }
      const remarks = await joinSections([errors, ending], { ...call, maxBytes: call.maxBytes / 4 });
      if (remarks !== '') call.note(remarks);
      return (await import('../media.js')).readMedia(stdout, found, 'binary data', call.context);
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

async function withOutput(error: ToolError, { stdout, stderr }: ProcessResult, room: Room): Promise<ToolError> {
  const sections = [error.explanation, await section('stdout', stdout, room), await section('stderr', stderr, room)];
  return new ToolError(error.code, await joinSections(sections, room));
}

async function decode(bytes: Buffer, { context }: Room): Promise<string> {
  return isLarge(bytes) ? offload(context.host, 'decode', bytes) : bytes.toString();
}

async function section(name: string, bytes: Buffer, room: Room): Promise<string> {
  const text = (await decode(bytes, room)).trimEnd();
  return text && `[${name}]\n${text}`;
}

/** Each section begins a line. Together they fit the room, and each keeps its start and its end. */
async function joinSections(sections: string[], room: Room): Promise<string> {
  const lines = sections
    .filter((text) => text !== '')
    .map((text, index, { length }) => (index === length - 1 || text.endsWith('\n') ? text : `${text}\n`));
  return (await cutEach(lines, room)).join('');
}
