import type { Entries } from '../../core/entries.js';
import { quote } from '../../core/text.js';
import type { FileDiagnostic } from '../diagnostics.js';
import type { LoadedFile } from './loaded-file.js';

/** The entries of the files, without those whose name or URI is taken. Built-in ones come first, then files in order. */
export function withoutClashes(
  files: LoadedFile[],
  builtin: Entries,
): { entries: Entries; problems: FileDiagnostic[] } {
  const owners = new Map(claimsOf(builtin).map((claim) => [claim, 'a built-in one']));
  const problems: FileDiagnostic[] = [];
  const kept = files.flatMap(({ place: { file }, entries = {} }) => {
    const claims = claimsOf(entries);
    const taken = claims.find((claim) => owners.has(claim));
    if (taken === undefined) {
      for (const claim of claims) owners.set(claim, file);
      return entries;
    }
    const fix = taken.startsWith('URI') ? 'Give it another URI.' : 'Rename the file.';
    problems.push({
      file,
      line: 1,
      message: `The ${taken} is taken by ${owners.get(taken)}, so this file is not used.`,
      fix,
    });
    return [];
  });
  const entries = {
    tools: kept.flatMap(({ tools = [] }) => tools),
    prompts: kept.flatMap(({ prompts = [] }) => prompts),
    resources: kept.flatMap(({ resources = [] }) => resources),
  };
  return { entries, problems };
}

function claimsOf({ tools = [], prompts = [], resources = [] }: Partial<Entries>): string[] {
  return [
    ...tools.map(({ name }) => `tool name ${quote(name)}`),
    ...prompts.map(({ name }) => `prompt name ${quote(name)}`),
    ...resources.flatMap(({ name, uri }) => [`resource name ${quote(name)}`, `URI ${JSON.stringify(uri)}`]),
  ];
}
