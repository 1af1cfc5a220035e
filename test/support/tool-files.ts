/** A tool file. An argument is a schema, or a type's name. One whose name ends in `?` is optional. */
export function toolFile(keys, args = {}, more = {}) {
  return schemaFile('x-tool', { effect: 'read', ...keys }, args, more);
}

export function schemaFile(section, keys, args = {}, more = {}) {
  const properties = Object.entries(args).map(([name, schema]) => [
    name.replace('?', ''),
    { description: 'An argument.', ...(typeof schema === 'string' ? { type: schema } : schema) },
  ]);
  return {
    description: 'For a test.',
    type: 'object',
    properties: Object.fromEntries(properties),
    required: Object.keys(args).filter((name) => !name.endsWith('?')),
    additionalProperties: false,
    [section]: keys,
    ...more,
  };
}

/** The two files of a `module` tool. */
export function moduleTool(name, code, { args, ending = 'mjs', ...keys } = {}) {
  return { [`${name}.json`]: toolFile({ module: `./${name}.${ending}`, ...keys }, args), [`${name}.${ending}`]: code };
}

/** The start of a `command` that runs a script. `--` keeps Node from reading what follows, but is not a literal one. */
export function nodeScript(code) {
  return [process.execPath, '-e', code, '${UNSET_ON_PURPOSE:--}-'];
}

export const strings = { type: 'array', items: { type: 'string' } };
