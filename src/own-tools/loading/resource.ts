import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { ResolvedPath } from '../../core/paths.js';
import { boundResult, redactResult, toResult, type Output, type ResourceContents } from '../../core/result.js';
import { propertySchema, type Schema } from '../../core/schema.js';
import { quote } from '../../core/text.js';
import { realPath } from '../../workspace/paths.js';
import type { ModuleKeys } from '../bindings/keys.js';
import { forbidPlaceholders, unknownArguments } from '../bindings/template-checks.js';
import type { Diagnostic } from '../diagnostics.js';
import { resourceFrom, type ResourceFile } from '../entries.js';
import { localPath } from '../local-path.js';
import { placeholdersIn } from '../placeholders.js';
import { compileSchema } from './bound-file.js';
import { checkExactlyOne, defineWithHandler, type Definition, type ValidatedFile } from './definition.js';
import { UriTemplate } from './uri-template.js';

type Keys = ResourceFile['x-resource'] & Partial<ModuleKeys> & { file?: string };

const URI = ['x-resource', 'uri'];

export function defineResource(file: ValidatedFile<Keys>): Definition {
  let template: UriTemplate;
  try {
    template = new UriTemplate(file.keys.uri);
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return { diagnostics: [{ at: URI, message: error.message, fix: error.hint ?? '' }] };
  }
  const diagnostics = [
    ...checkExactlyOne('x-resource', file.keys, ['text', 'file', 'module']),
    ...checkUri(template, file.schema),
  ];
  return diagnostics.length > 0 ? { diagnostics } : defineContents(file, template);
}

/**
 * Finds mismatches between the URI template and the schema. A client sends only the URI, so they would fail every read.
 */
function checkUri({ variables }: UriTemplate, schema: Schema): Diagnostic[] {
  const names = variables.map(({ name }) => name);
  const unknown = unknownArguments(names, schema, URI);
  if (unknown.length > 0) return unknown;
  const missing = (schema.required ?? []).filter(
    (name) => !names.includes(name) && propertySchema(schema, name)?.default === undefined,
  );
  const nonArrays = variables.filter(
    ({ name, isList }) => isList && ![propertySchema(schema, name)?.type ?? 'array'].flat().includes('array'),
  );
  return [
    ...missing.map((name) => ({
      at: URI,
      message: `${quote(name)} is required, but the URI has no place for it.`,
      fix: `Add {${name}} or {?${name}}, or give it a default.`,
    })),
    ...nonArrays.map(({ name }) => ({
      at: URI,
      message: `The * makes a list of ${quote(name)}, which is not an array.`,
      fix: `Give it "type": "array", or write {+${name}} for text with slashes.`,
    })),
  ];
}

function defineContents(file: ValidatedFile<Keys>, template: UriTemplate): Definition {
  const { name, keys, schema } = file;
  const resource = {
    ...resourceFrom(
      name,
      { ...schema, 'x-resource': keys },
      () => compileSchema(schema),
      keys.file === undefined ? undefined : (_, context) => readNamedFile(file, context),
    ),
    match: (uri: string) => template.match(uri),
  };
  if (keys.module !== undefined) {
    return defineWithHandler(
      'x-resource',
      file as ValidatedFile<ModuleKeys>,
      (output, { maxBytes }) => contentsOf(output, file, maxBytes),
      (load) => ({ resources: [{ ...resource, load }] }),
    );
  }
  const diagnostics = unknownArguments(placeholdersIn(keys.text ?? ''), schema, ['x-resource', 'text']);
  return { diagnostics: [...diagnostics, ...checkFile(file)], entries: { resources: [resource] } };
}

function checkFile({ keys: { file }, folder, dependencies }: ValidatedFile<Keys>): Diagnostic[] {
  const at = ['x-resource', 'file'];
  if (file === undefined) return [];
  const chosen = forbidPlaceholders(file, at, 'An argument could lead to any file.', 'Name one file, or use a module.');
  // Adding the file as a dependency notifies the resource's subscribers when it changes.
  if (chosen.length > 0 || dependencies.add(localPath(folder, file))?.isFile()) return chosen;
  return [
    { at, message: `There is no file ${quote(file)}.`, fix: "Correct the path, which starts at this file's folder." },
  ];
}

/** The author chose the file, so it need not be in the allowed folders. */
async function readNamedFile({ keys, folder }: ValidatedFile<Keys>, context: CallContext): Promise<ResourceContents> {
  const { embedFile } = await import('../../formats/embed.js');
  const file = localPath(folder, keys.file!);
  const contents = await embedFile(new ResolvedPath(realPath(file) ?? file, file, 'read'), context);
  return { ...contents, mimeType: keys.mimeType ?? contents.mimeType };
}

function contentsOf(
  output: Output,
  { keys: { uri, mimeType }, variables }: ValidatedFile<Keys>,
  maxBytes: number,
): ResourceContents {
  const part = boundResult(redactResult(toResult(output, false), variables.redact), maxBytes).content[0]!;
  if (part.type === 'text') return { uri, mimeType, text: part.text };
  return part.type === 'resource' ? { mimeType, ...part.resource } : { uri, mimeType: part.mimeType, blob: part.data };
}
