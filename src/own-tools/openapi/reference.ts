// The tool that gives a model, on request, what the listing of the other tools leaves out.
import { isObject, parseExactJson, type JsonObject } from '../../core/json.js';
import { SUPPORT_FOLDER } from '../starters.js';
import { discriminatorOf, identityOf } from './discriminators.js';
import { listOf, objectOf } from './document.js';
import type { ApiOperation } from './operations.js';
import type { ImportFolder } from './save.js';
import { plainText, shortHash } from './text.js';
import type { ImportedTool } from './tool-file.js';

const MAX_TEXT_LENGTH = 4000;
const PLAIN_KEYWORD =
  /^(type|format|pattern|enum|const|default|required|nullable|deprecated|multipleOf|(min|max)(imum|Length|Items)|exclusiveM(in|ax)imum)$/;
const SUBSCHEMA_KEYWORD = /^(items|prefixItems|additionalProperties|allOf|anyOf|oneOf)$/;

/** The tool's handler. It answers with one entry of the reference, and as many of those that it refers to as fit. */
const handler = (dataFile: string): string => `// Written by "pegboard import openapi", which replaces it.
import { readFileSync } from 'node:fs';

const MAX_LENGTH = 12_000;

export default function ({ name }) {
  const entries = new Map(JSON.parse(readFileSync(new URL(${JSON.stringify(dataFile)}, import.meta.url), 'utf8')));
  if (!entries.has(name)) throw new Error(\`\${JSON.stringify(name)} is neither a tool of this API nor a "$ref" in an earlier result.\`);
  const names = new Set([name]);
  const leftOut = [];
  let text = '';
  for (const next of names) {
    const line = \`\${next}: \${JSON.stringify(entries.get(next))}\\n\`;
    if (text !== '' && text.length + line.length > MAX_LENGTH) {
      leftOut.push(next);
      continue;
    }
    text += line;
    for (const [, ref] of line.matchAll(/"\\$ref":"([^"]+)"/g)) names.add(ref);
  }
  return leftOut.length === 0 ? text : \`\${text}Not shown, so call again with one as "name": \${leftOut.join(', ')}\`;
}
`;

/** Documents that were given one `--env-prefix` each need a reference of their own. */
export function referenceName(envPrefix: string, operations: ApiOperation[], folder: ImportFolder): string {
  const name = `describe_${envPrefix
    .replace(/^OPENAPI_/, '')
    .toLowerCase()
    .slice(-30)}_tool`;
  const ours = new Set(operations.flatMap((one) => [one.name, one.downloadName]));
  const entries = listOf(parseExactJson(folder.read(`${SUPPORT_FOLDER}/${name}.json`)));
  const described = new Set(entries.map((entry) => listOf(entry)[0]));
  const isTaken = ours.has(name) || folder.existing.some((tool) => described.has(tool.name) && !ours.has(tool.name));
  return isTaken ? `${name}_${shortHash(operations[0]!.name)}` : name;
}

/** The tool that describes `tools`, and the files that it reads, by their paths in the folder. */
export function referenceTool(
  name: string,
  tools: ImportedTool[],
  document: JsonObject,
): { tool: ImportedTool; supportFiles: Record<string, string> } {
  const title = plainText(objectOf(document.info).title, 60);
  const module = `./${SUPPORT_FOLDER}/${name}.mjs`;
  const file = {
    $schema: `./${SUPPORT_FOLDER}/tool.json`,
    description: `Get the full documentation of a tool of the API "${title}", such as ${tools[0]!.name}. Their listing is shortened: call this before you first change data with one, or send an argument that is unclear or an object whose members are not listed.`,
    type: 'object',
    properties: { name: { type: 'string', description: 'The name of the tool, or a "$ref" in an earlier result.' } },
    required: ['name'],
    additionalProperties: false,
    'x-tool': { effect: 'read' as const, module },
  };
  return {
    tool: { name, file, documentation: '', inputs: new Map(), leftOut: [], isCut: false },
    supportFiles: {
      [`${SUPPORT_FOLDER}/${name}.json`]: JSON.stringify(referenceEntries(tools, document)),
      [module]: handler(`${name}.json`),
    },
  };
}

/** The documentation of each tool, and of each schema that one of them leads to, by name. */
function referenceEntries(tools: ImportedTool[], document: JsonObject): [string, unknown][] {
  const components = Object.entries(objectOf(objectOf(document.components).schemas));
  const componentNames = new Map(components.map(([name, schema]) => [identityOf(objectOf(schema)), name]));
  const named = new Map<unknown, { name: string; schema: JsonObject }>();
  const taken = new Set(tools.map(({ name }) => name));
  const seen = new Set<unknown>();

  /** A schema with subschemas gets its own entry if it has a name or occurs twice, which also ends any cycle. */
  function nested(schema: unknown): unknown {
    if (Array.isArray(schema)) return schema.map(nested);
    if (!isObject(schema)) return schema ?? {};
    const identity = identityOf(schema);
    const isLeaf = !schema.properties && !Object.keys(schema).some((key) => SUBSCHEMA_KEYWORD.test(key));
    if (isLeaf || (!componentNames.has(identity) && !seen.has(identity))) {
      seen.add(identity);
      return expanded(schema);
    }
    if (!named.has(identity)) {
      let name = componentNames.get(identity)?.replace(/[^\w.-]/g, '_') ?? '';
      if (name === '' || taken.has(name)) name += `#${named.size + 1}`;
      taken.add(name);
      named.set(identity, { name, schema });
    }
    const first = named.get(identity)!;
    return {
      $ref: first.name,
      description: schema.description === first.schema.description ? undefined : textOf(schema.description),
    };
  }

  function expanded(schema: JsonObject): JsonObject {
    const result: JsonObject = { description: textOf(schema.description) };
    for (const [key, value] of Object.entries(schema)) {
      if (SUBSCHEMA_KEYWORD.test(key)) result[key] = nested(value);
      else if (PLAIN_KEYWORD.test(key) && ![value, ...listOf(value)].some(isObject)) result[key] = value;
    }
    const members = Object.entries(objectOf(schema.properties)).filter(([, one]) => objectOf(one).readOnly !== true);
    if (members.length > 0) result.properties = Object.fromEntries(members.map(([name, one]) => [name, nested(one)]));
    const { propertyName, subtypes = [] } = discriminatorOf(schema) ?? {};
    const mapping = Object.fromEntries(subtypes.map((one) => [one.value, nested(one.schema)]));
    return subtypes.length > 0 ? { ...result, discriminator: { propertyName, mapping } } : result;
  }

  const entries = tools.map(({ name, file, documentation, inputs }): [string, unknown] => {
    const properties = Object.entries(file.properties ?? {}).map(([argument, listed]): [string, unknown] => {
      const input = inputs.get(argument);
      if (!input) return [argument, listed];
      const description = textOf(input.description);
      return [argument, { ...objectOf(nested(input.schema)), ...(description && { description }) }];
    });
    return [
      name,
      { description: textOf(documentation), required: file.required, properties: Object.fromEntries(properties) },
    ];
  });
  // The map grows during the loop, as each schema leads to others.
  for (const { name, schema } of named.values()) entries.push([name, expanded(schema)]);
  return entries;
}

function textOf(description: unknown): string | undefined {
  return plainText(description, MAX_TEXT_LENGTH) || undefined;
}
