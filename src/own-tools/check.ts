import { Semaphore } from '../core/concurrency.js';
import type { Entries, Resource } from '../core/entries.js';
import type { Host } from '../core/host.js';
import { findStrings, isObject } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import { quote } from '../core/text.js';
import { isTemplate } from '../core/uri-template.js';
import { locate, warning, type Diagnostic, type FileDiagnostic } from './diagnostics.js';
import { compileSchema } from './loading/bound-file.js';
import { withoutConflicts } from './loading/conflicts.js';
import { LoadedFile, MAX_CONCURRENT_PROBES } from './loading/loaded-file.js';
import { duplicateKeys } from './loading/parse.js';
import { scanToolFolders } from './loading/scan.js';
import { UriTemplate } from './loading/uri-template.js';
import { placeholdersIn } from './placeholders.js';

export interface CheckReport {
  files: number;
  diagnostics: FileDiagnostic[];
  /** The variables whose values may appear in each file's results. They are listed for information only. */
  unmasked: { file: string; variables: string[] }[];
}

/** Every diagnostic for the host's tool folders, sorted by file and line. Handlers are loaded, but never called. */
export async function checkFolders(host: Host, builtin: Entries): Promise<CheckReport> {
  const { locations, diagnostics: inFolders } = scanToolFolders(host.settings.toolFolders);
  const files = locations.map((location) => new LoadedFile(location, host));
  const { entries, diagnostics: conflicts } = withoutConflicts(files, builtin);
  const shadowed = shadowedTemplates(files, [...builtin.resources, ...entries.resources]);
  const probes = new Semaphore(MAX_CONCURRENT_PROBES);
  const inFiles = await Promise.all(files.map((file) => probes.run(() => diagnose(file))));
  const diagnostics = [...inFolders, ...inFiles.flat(), ...conflicts, ...shadowed];
  return {
    files: files.length,
    diagnostics: diagnostics.sort((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0)),
    unmasked: files
      .map(({ location, unmasked }) => ({ file: location.file, variables: unmasked }))
      .filter(({ variables }) => variables.length > 0),
  };
}

async function diagnose(loaded: LoadedFile): Promise<FileDiagnostic[]> {
  const { text, location, entries } = loaded;
  const [entry] = Object.values(entries ?? {}).flat();
  if (!entry) return loaded.diagnostics;
  await loaded.probe();
  loaded.dispose();
  const warnings = [
    ...(await invalidDefaults(entry.schema)),
    ...malformedPlaceholders(entry.schema),
    ...bareVariables(entry.schema),
  ];
  return [...loaded.diagnostics, ...duplicateKeys(location.file, text), ...locate(warnings, location.file, text)];
}

/** A read goes to the first URI template that matches, so an earlier template can make a later one unreachable. */
function shadowedTemplates(files: LoadedFile[], resources: Resource[]): FileDiagnostic[] {
  return files.flatMap(({ entries, location, text }) => {
    const resource = entries?.resources?.[0];
    if (!resource || !isTemplate(resource.uri) || !resources.includes(resource)) return [];
    const samples = new UriTemplate(resource.uri).samples();
    const earlier = resources.slice(0, resources.indexOf(resource));
    const shadowing = earlier.find((other) => samples.every((uri) => captures(other, uri)));
    if (!shadowing) return [];
    const message = `This is never read, as ${quote(shadowing.uri)} comes first and fits its URIs too.`;
    return locate(
      [{ at: ['x-resource', 'uri'], message, fix: 'Give it another scheme or path.' }],
      location.file,
      text,
    );
  });
}

/** A resource that rejects a URI as malformed also keeps it from reaching later resources. */
function captures(resource: Resource, uri: string): boolean {
  try {
    return resource.match(uri) !== undefined;
  } catch {
    return true;
  }
}

/**
 * `{name}` or `$name` would be sent as plain text. If the tool also uses `{{name}}`, that is assumed to be intended.
 */
function malformedPlaceholders({ properties = {}, 'x-tool': keys }: Schema): Diagnostic[] {
  if (!isObject(keys) || !(keys.command ?? keys.http)) return [];
  const texts = findStrings(keys, ['x-tool']);
  const used = texts.flatMap(([text]) => placeholdersIn(text));
  return texts.flatMap(([text, at]) =>
    [...text.matchAll(/(?:[{$<]|\/:)(\w[\w-]*)/g)]
      .map(([, name]) => name!)
      .filter((name) => Object.hasOwn(properties, name) && !used.includes(name))
      .map((name) => warning(at, `The argument ${quote(name)} is never filled in.`, `Write it as {{${name}}}.`)),
  );
}

/** Only HTTP requests are checked: in a command, `$NAME` may be meant for a shell. */
function bareVariables({ 'x-tool': keys }: Schema): Diagnostic[] {
  return findStrings(isObject(keys) && keys.http, ['x-tool', 'http']).flatMap(([text, at]) => {
    const name = /\$([A-Z][A-Z\d_]{2,})\b/.exec(text)?.[1];
    return name ? warning(at, `$${name} is sent as plain text.`, `For the variable, write \${${name}}.`) : [];
  });
}

/** A default that fails its own schema makes every call that omits the argument fail. */
async function invalidDefaults({ properties = {} }: Schema): Promise<Diagnostic[]> {
  const diagnostics: Diagnostic[] = [];
  for (const [name, argument] of Object.entries(properties)) {
    if (argument.default === undefined) continue;
    const validate = await compileSchema(argument);
    if (validate(structuredClone(argument.default))) continue;
    const message = `The default of ${quote(name)} ${validate.errors?.[0]?.message}.`;
    diagnostics.push(warning(['properties', name, 'default'], message, 'Change it, or remove it.'));
  }
  return diagnostics;
}
