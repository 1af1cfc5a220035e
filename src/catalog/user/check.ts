import { warning, type Mistake } from '../../bindings/binding.js';
import { placeholdersIn } from '../../bindings/placeholders.js';
import { textsIn } from '../../bindings/template-mistakes.js';
import { isObject } from '../../core/json.js';
import type { Schema } from '../../core/schema.js';
import { quote } from '../../core/text.js';
import { Turns } from '../../core/turns.js';
import type { Host } from '../../io/host.js';
import { builtinEntries } from '../builtin.js';
import { withoutClashes } from './clashes.js';
import { compileSchema } from './implementation.js';
import { EXAMINED_AT_ONCE, LoadedFile } from './load.js';
import { repeatedKeys } from './parse.js';
import { listFolders } from './places.js';
import { locate, type Problem } from './problems.js';

/** All that is wrong in the host's tool folders, by file and line. It loads each handler, but calls nothing. */
export async function checkFolders(host: Host): Promise<{ files: number; problems: Problem[] }> {
  const { places, problems: inFolders } = listFolders(host.settings.toolFolders);
  const files = places.map((place) => new LoadedFile(place, host));
  const { problems: clashes } = withoutClashes(files, builtinEntries(host));
  const turns = new Turns(EXAMINED_AT_ONCE);
  const inFiles = await Promise.all(files.map((file) => turns.run(() => problemsOf(file))));
  const problems = [...inFolders, ...inFiles.flat(), ...clashes];
  return {
    files: files.length,
    problems: problems.sort((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0)),
  };
}

async function problemsOf(loaded: LoadedFile): Promise<Problem[]> {
  const { text, place, entries } = loaded;
  const [entry] = Object.values(entries ?? {}).flat();
  if (!entry) return loaded.problems;
  await loaded.examine();
  loaded.retire();
  const doubts = [
    ...(await unfitDefaults(entry.schema)),
    ...misspeltPlaceholders(entry.schema),
    ...bareVariables(entry.schema),
  ];
  return [...loaded.problems, ...repeatedKeys(place.file, text), ...locate(doubts, place.file, text)];
}

/** `{name}` or `$name` would be sent as plain text. Beside a `{{name}}`, it is taken to be meant so. */
function misspeltPlaceholders({ properties = {}, 'x-tool': keys }: Schema): Mistake[] {
  if (!isObject(keys) || !(keys.command ?? keys.http)) return [];
  const texts = textsIn(keys, ['x-tool']);
  const used = texts.flatMap(([text]) => placeholdersIn(text));
  return texts.flatMap(([text, at]) =>
    [...text.matchAll(/(?:[{$<]|\/:)(\w[\w-]*)/g)]
      .map(([, name]) => name!)
      .filter((name) => Object.hasOwn(properties, name) && !used.includes(name))
      .map((name) => warning(at, `The argument ${quote(name)} is never filled in.`, `Write it as {{${name}}}.`)),
  );
}

/** In a command, a shell may be meant to read `$NAME`. In a request, nothing will. */
function bareVariables({ 'x-tool': keys }: Schema): Mistake[] {
  return textsIn(isObject(keys) && keys.http, ['x-tool', 'http']).flatMap(([text, at]) => {
    const name = /\$([A-Z][A-Z\d_]{2,})\b/.exec(text)?.[1];
    return name ? warning(at, `$${name} is sent as plain text.`, `For the variable, write \${${name}}.`) : [];
  });
}

/** Every call that leaves such an argument out would be refused. */
async function unfitDefaults({ properties = {} }: Schema): Promise<Mistake[]> {
  const mistakes: Mistake[] = [];
  for (const [name, argument] of Object.entries(properties)) {
    if (argument.default === undefined) continue;
    const validate = await compileSchema(argument);
    if (validate(structuredClone(argument.default))) continue;
    const message = `The default of ${quote(name)} ${validate.errors?.[0]?.message}.`;
    mistakes.push(warning(['properties', name, 'default'], message, 'Change it, or remove it.'));
  }
  return mistakes;
}
