import { build, transform, type Metafile, type Plugin } from 'esbuild';
import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import manifest from '../../package.json' with { type: 'json' };

const target = 'node20.19';

/**
 * `src/mcp/legacy.ts` gives the SDK's `Server` a validator, so its default one never runs. That one imports ajv, which
 * would then load at start-up. If the SDK is rearranged, this matches nothing, and only that time is lost.
 */
const withoutSdkValidator: Plugin = {
  name: 'without-sdk-validator',
  setup(bundler) {
    bundler.onResolve({ filter: /^ajv(-formats)?$/ }, ({ importer }) =>
      /modelcontextprotocol.sdk.*ajv-provider/.test(importer) ? { path: 'unused', namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: 'unused' }, () => ({ contents: 'export default undefined;' }));
  },
};

/**
 * Bundles all but the package's `dependencies`. Each `import()` starts a file of its own, so that start-up reads only
 * what it runs. esbuild splits only ES modules, and only CommonJS can take a code cache, hence the second step.
 */
export async function bundle(folder: string, dev: boolean): Promise<Metafile> {
  const minify = { minifyWhitespace: !dev, minifySyntax: !dev };
  const { outputFiles, metafile } = await build({
    entryPoints: [{ in: 'src/index.ts', out: 'main' }, ...helperEntries()],
    outdir: folder,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    target,
    external: [...Object.keys(manifest.dependencies), 'pg-native'],
    plugins: [withoutSdkValidator],
    legalComments: 'none',
    metafile: true,
    write: false,
    ...minify,
  });
  mkdirSync(folder, { recursive: true });
  await Promise.all(
    outputFiles.map(async (file) => {
      const { code } = await transform(file.text, {
        format: 'cjs',
        platform: 'node',
        target,
        supported: { 'dynamic-import': false },
        define: { 'import.meta.dirname': '__dirname', 'import.meta.url': '__moduleUrl' },
        banner: file.text.includes('import.meta.url')
          ? '"use strict";const __moduleUrl=require("node:url").pathToFileURL(__filename).href;'
          : '"use strict";',
        ...minify,
      });
      writeFileSync(file.path, code);
    }),
  );
  joinStartupFiles(folder, metafile);
  await build({ entryPoints: { index: 'src/launcher.ts' }, outdir: folder, format: 'cjs', platform: 'node', target });
  writeFileSync(path.join(folder, 'package.json'), '{ "type": "commonjs" }\n');
  // A running server reads this to learn that its files have been replaced.
  writeFileSync(path.join(folder, 'build-id'), hash('sha256', outputFiles.map((file) => file.hash).join()));
  return metafile;
}

/** The programs that run in a worker thread or a child process. */
function helperEntries(): { in: string; out: string }[] {
  return readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.entry.ts'))
    .map((file) => ({ in: path.join('src', file), out: path.basename(file, '.entry.ts') }));
}

/** Puts all that `main.js` needs at once into `startup.js`, as one file is read faster than thirty. */
function joinStartupFiles(folder: string, { outputs }: Metafile): void {
  const files = new Set([`${folder}/main.js`]);
  for (const file of files) {
    for (const { path, kind, external } of outputs[file]!.imports) {
      if (kind === 'import-statement' && !external) files.add(path);
    }
  }
  const members = [...files].map(
    (file) => `"./${path.basename(file)}": function (module, require) {${readFileSync(file, 'utf8')}\n}`,
  );
  writeFileSync(path.join(folder, 'startup.js'), `module.exports = {${members.join(',\n')}};`);
}
