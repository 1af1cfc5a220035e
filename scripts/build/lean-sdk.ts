import type { Plugin } from 'esbuild';
import { readFileSync } from 'node:fs';
import ts from 'typescript';

/** An object that builds the schema at the first touch, and from then on inherits from it. */
const ON_FIRST_USE = `
function onFirstUse(build) {
  const touch = (read) => (_, key) => {
    const schema = build();
    Object.setPrototypeOf(standIn, schema);
    return read(schema, key);
  };
  const standIn = Object.create(new Proxy({}, { get: touch(Reflect.get), has: touch(Reflect.has) }));
  return standIn;
}`;

/** Takes two costs out of the SDK's start-up. Neither changes what it checks or answers. */
export const leanSdk: Plugin = {
  name: 'lean-sdk',
  setup(bundler) {
    // `Server` loads all of ajv for `elicitInput`, a method that Pegboard does not call.
    bundler.onLoad({ filter: /sdk[\\/]dist[\\/]esm[\\/]validation[\\/]ajv-provider\.js$/ }, () => ({
      contents: 'export class AjvJsonSchemaValidator {}',
    }));
    // It builds the schemas of the whole protocol on import, and a client needs few of them.
    bundler.onLoad({ filter: /sdk[\\/]dist[\\/]esm[\\/]types\.js$/ }, ({ path }) => ({
      contents: deferSchemas(readFileSync(path, 'utf8')),
    }));
  },
};

function deferSchemas(source: string): string {
  const { statements } = ts.createSourceFile('types.js', source, ts.ScriptTarget.Latest);
  const declarations = statements.filter(ts.isVariableStatement).flatMap((one) => one.declarationList.declarations);
  const deferred = declarations.reduceRight((text, { name, initializer }) => {
    if (!initializer || !ts.isIdentifier(name) || !name.text.endsWith('Schema')) return text;
    const { pos, end } = initializer;
    return `${text.slice(0, pos)} /* @__PURE__ */ onFirstUse(() => (${text.slice(pos, end)}))${text.slice(end)}`;
  }, source);
  return deferred + ON_FIRST_USE;
}
