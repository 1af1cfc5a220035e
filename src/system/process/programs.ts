import { accessSync, constants, statSync } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../../core/errors.js';
import type { Environment } from '../../core/host.js';
import { quote } from '../../core/text.js';
import { variable } from './environment.js';

const WINDOWS_ENDINGS = ['.com', '.exe', '.bat', '.cmd'];

/**
 * The file that `program` stands for: a bare name is looked up on `PATH`, a path starts at `cwd`.
 * A bare name never means a file in the working folder, where a caller may have put one.
 */
export function findProgram(program: string, env: Environment, cwd = '.'): string | undefined {
  const folders = (variable(env, 'PATH') ?? '').split(path.delimiter).map((folder) => folder.replace(/^"|"$/g, ''));
  const places =
    path.basename(program) === program
      ? folders.filter((folder) => path.isAbsolute(folder)).map((folder) => path.join(folder, program))
      : [path.resolve(cwd, program)];
  const needsEnding = process.platform === 'win32' && !WINDOWS_ENDINGS.includes(path.extname(program).toLowerCase());
  return places.flatMap((place) => (needsEnding ? WINDOWS_ENDINGS.map((end) => place + end) : place)).find(isProgram);
}

function isProgram(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * The arguments of `cmd.exe` that run a batch file, which Windows can start in no other way.
 * Each word is quoted so that neither `cmd.exe` nor the file's own `%*` finds a command or a variable in it.
 */
export function batchArguments(file: string, args: readonly string[]): string[] {
  const words = [file, ...args].map((word) => {
    if (/[\r\n]/.test(word)) {
      throw new ToolError('invalid_arguments', `A batch file cannot be given a line break, as in ${quote(word)}.`);
    }
    const escaped = word
      .replace(/\\+/g, (run, at: number) => ((word[at + run.length] ?? '"') === '"' ? run + run : run))
      .replaceAll('"', '""')
      // There is no escape for % on a command line. An empty slice of %cd% after it keeps it from opening a name.
      .replaceAll('%', '%%cd:~,%');
    return `"${escaped}"`;
  });
  return ['/d', '/e:on', '/v:off', '/s', '/c', `"${words.join(' ')}"`];
}
