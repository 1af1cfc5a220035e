import { messageOf } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { localPath } from '../../local-path.js';
import type { Binding, UserTool } from '../binding.js';
import type { ModuleKeys } from '../keys.js';
import { checkTemplates, forbidPlaceholders } from '../template-checks.js';
import type { HandlerProcesses } from './processes.js';

/** `section` is the key of the file that holds `module`: prompts and resources have handlers too. */
export function moduleBinding(section: string): Binding<ModuleKeys, HandlerProcesses> {
  const at = [section, 'module'];
  return {
    check(tool) {
      const { module, cwd, env } = tool.keys;
      const misplaced = forbidPlaceholders(
        { module, cwd, env },
        [section],
        "A handler's process serves many calls, so no argument can go here.",
        'Read the argument in the handler.',
      );
      if (misplaced.length > 0) return misplaced;
      const unset = checkTemplates(tool, { module, cwd, env }, [section]);
      if (unset.some(({ at }) => at[1] === 'module') || tool.sources.has(handlerFile(tool))) return unset;
      const fix = "Create it, or correct the path, which starts at this file's folder.";
      return [
        { at, message: `The handler ${quote(module)} is not a JavaScript or TypeScript file that can be read.`, fix },
      ];
    },

    async probe(tool, runner) {
      const processes = await runner();
      try {
        await processes.load();
        return [];
      } catch (error) {
        return [{ at, message: tool.variables.redact(messageOf(error)), fix: 'Correct the handler.' }];
      }
    },

    bind: async (tool) => new (await import('./processes.js')).HandlerProcesses(tool, handlerFile(tool)),
  };
}

function handlerFile({ folder, keys, variables }: UserTool<ModuleKeys>): string {
  return localPath(folder, variables.expand(keys.module));
}
