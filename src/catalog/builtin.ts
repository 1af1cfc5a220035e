import { lazy } from '../core/concurrency.js';
import type { Entries } from '../core/entries.js';
import type { Host } from '../core/host.js';
import type { Tool } from '../core/operation.js';
import type { Validator } from '../core/schema.js';
import { promptFrom, resourceFrom, toolFrom } from '../own-tools/entries.js';
import { resourcesOnDisk } from './file-resources.js';
import { promptFiles, resourceFiles, toolsets } from './generated/index.js';

export const toolsetNames = Object.keys(toolsets);

/** The entries of the toolsets that are on. No handler or validator is loaded until it is called. */
export function builtinEntries(host: Host): Entries {
  const isOn = ({ toolset }: { toolset?: string }): boolean => !toolset || host.settings.toolsets.includes(toolset);
  return {
    tools: host.settings.toolsets.flatMap((toolset) => toolsOf(toolset, host)),
    prompts: Object.entries(promptFiles)
      .filter(([, file]) => isOn(file['x-prompt']))
      .map(([name, file]) => promptFrom(name, file, validator('prompts', name), host)),
    resources: Object.entries(resourceFiles)
      .filter(([, file]) => isOn(file['x-resource']))
      .flatMap(([name, file]) => {
        const compile = validator('resources', name);
        const create = resourcesOnDisk[name];
        return create ? (create(name, file, compile, host) ?? []) : resourceFrom(name, file, compile);
      }),
  };
}

function toolsOf(toolset: string, host: Host): Tool[] {
  const { files, load } = toolsets[toolset]!;
  const implementations = lazy(async () => (await load()).default(host));
  return Object.entries(files).map(([name, file]) =>
    toolFrom(name, file, async () => (await implementations())[name]!),
  );
}

function validator(kind: 'prompts' | 'resources', name: string): () => Promise<Validator> {
  return async () => (await import('./generated/validators.js'))[kind][name]!;
}
