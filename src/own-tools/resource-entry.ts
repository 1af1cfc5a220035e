import type { Resource } from '../core/entries.js';
import type { JsonObject } from '../core/json.js';
import { once } from '../core/once.js';
import type { Implementation } from '../core/operation.js';
import type { ResourceContents } from '../core/output.js';
import type { Validator } from '../core/schema.js';
import { matchSimpleTemplate } from '../core/uri-template.js';
import type { ResourceFile } from './entries.js';
import { fillText } from './placeholders.js';

/** A resource that answers with its file's `text`, unless `read` is given. */
export function resourceFrom(
  name: string,
  file: ResourceFile,
  compile: () => Promise<Validator>,
  read?: Implementation<ResourceContents>['run'],
): Resource {
  const { uri, mimeType, text = '' } = file['x-resource'];
  const run = read ?? ((args: JsonObject) => ({ uri, mimeType, text: fillText(text, args) }));
  return {
    name,
    uri,
    mimeType,
    schema: file,
    match: (asked) => matchSimpleTemplate(uri, asked),
    load: once(async () => ({ validate: await compile(), run })),
  };
}
