import { Semaphore } from '../core/concurrency.js';
import type { Entries, Resource } from '../core/entries.js';
import type { Host } from '../core/host.js';
import { isObject } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import { quote } from '../core/text.js';
import { isTemplate } from '../core/uri-template.js';
import { warning, type Diagnostic } from './bindings/binding.js';
import { textsIn } from './bindings/template-checks.js';
import { locate, type FileDiagnostic } from './diagnostics.js';
import { compileSchema } from './loading/bound-file.js';
import { withoutClashes } from './loading/conflicts.js';
import { EXAMINED_AT_ONCE, LoadedFile } from './loading/loaded-file.js';
import { repeatedKeys } from './loading/parse.js';
import { scanToolFolders } from './loading/scan.js';
import { UriTemplate } from './loading/uri-template.js';
import { placeholdersIn } from './placeholders.js';

export interface Report {
  files: number;
  problems: FileDiagnostic[];
  /** The variables whose values each file's results may show. They are no mistake. */
  unmasked: { file: string; variables: string[] }[];
}

/** All that is wrong in the host's tool folders, by file and line. It loads each handler, but calls nothing. */
export async function checkFolders(host: Host, builtin: Entries): Promise<Report> {
  const { places, problems: inFolders } = scanToolFolders(host.settings.toolFolders);
  const files = places.map((place) => new LoadedFile(place, host));
  const { entries, problems: clashes } = withoutClashes(files, builtin);
  const shadowed = shadowedTemplates(files, [...builtin.resources, ...entries.resources]);
  const turns = new Semaphore(EXAMINED_AT_ONCE);
  const inFiles = await Promise.all(files.map((file) => turns.run(() => problemsOf(file))));
  const problems = [...inFolders, ...inFiles.flat(), ...clashes, ...shadowed];
  return {
    files: files.length,
    problems: problems.sort((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0)),
    unmasked: files
      .map(({ place, unmasked }) => ({ file: place.file, variables: unmasked }))
      .filter(({ variables }) => variables.length > 0),
  };
}

async function problemsOf(loaded: LoadedFile): Promise<FileDiagnostic[]> {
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

/** A read goes to the first template that fits, so an earlier one may take every URI of a later one. */
function shadowedTemplates(files: LoadedFile[], resources: Resource[]): FileDiagnostic[] {
  return files.flatMap(({ entries, place, text }) => {
    const resource = entries?.resources?.[0];
    if (!resource || !isTemplate(resource.uri) || !resources.includes(resource)) return [];
    const samples = new UriTemplate(resource.uri).samples();
    const earlier = resources.slice(0, resources.indexOf(resource));
    const taker = earlier.find((other) => samples.every((uri) => takes(other, uri)));
    if (!taker) return [];
    const message = `This is never read, as ${quote(taker.uri)} comes first and fits its URIs too.`;
    return locate([{ at: ['x-resource', 'uri'], message, fix: 'Give it another scheme or path.' }], place.file, text);
  });
}

/** A resource that refuses a URI as malformed keeps it from later ones too. */
function takes(resource: Resource, uri: string): boolean {
  try {
    return resource.match(uri) !== undefined;
  } catch {
    return true;
  }
}

/** `{name}` or `$name` would be sent as plain text. Beside a `{{name}}`, it is taken to be meant so. */
function misspeltPlaceholders({ properties = {}, 'x-tool': keys }: Schema): Diagnostic[] {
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
function bareVariables({ 'x-tool': keys }: Schema): Diagnostic[] {
  return textsIn(isObject(keys) && keys.http, ['x-tool', 'http']).flatMap(([text, at]) => {
    const name = /\$([A-Z][A-Z\d_]{2,})\b/.exec(text)?.[1];
    return name ? warning(at, `$${name} is sent as plain text.`, `For the variable, write \${${name}}.`) : [];
  });
}

/** Every call that leaves such an argument out would be refused. */
async function unfitDefaults({ properties = {} }: Schema): Promise<Diagnostic[]> {
  const mistakes: Diagnostic[] = [];
  for (const [name, argument] of Object.entries(properties)) {
    if (argument.default === undefined) continue;
    const validate = await compileSchema(argument);
    if (validate(structuredClone(argument.default))) continue;
    const message = `The default of ${quote(name)} ${validate.errors?.[0]?.message}.`;
    mistakes.push(warning(['properties', name, 'default'], message, 'Change it, or remove it.'));
  }
  return mistakes;
}
