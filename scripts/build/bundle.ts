import { hash } from 'node:crypto';
import { chmodSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build, type OutputChunk, type Plugin } from 'rolldown';
import manifest from '../../package.json' with { type: 'json' };

/** Libraries load these only for features that Pegboard leaves off. */
const UNUSED_PACKAGES = ['pg-native', 'undici'];
const EMPTY_MODULE = '\0empty';

/**
 * `src/mcp/legacy.ts` gives the SDK's `Server` a validator, so its default one never runs. That one imports ajv, which
 * would then load at start-up. If the SDK is rearranged, this matches nothing, and only that time is lost.
 */
const withoutSdkValidator: Plugin = {
  name: 'without-sdk-validator',
  resolveId: {
    filter: { id: /^ajv(-formats)?$/ },
    handler: (_, importer = '') => (/modelcontextprotocol.sdk.*ajv-provider/.test(importer) ? EMPTY_MODULE : null),
  },
  load: (id) => (id === EMPTY_MODULE ? 'export default undefined;' : null),
};

/**
 * Bundles all but the package's `dependencies`, as CommonJS, since only that can take a code cache. Each `import()`
 * starts a file of its own, so that start-up reads only what it runs.
 */
export async function bundle(folder: string, dev: boolean): Promise<OutputChunk[]> {
  // Apart, as the server's later files import from `main.js`, and loading that starts the server.
  const programs = [{ index: 'src/launcher.ts' }, { main: 'src/index.ts' }, helperEntries()];
  const chunks = (await Promise.all(programs.map((input) => bundleTogether(input, folder, dev)))).flat();
  chmodSync(path.join(folder, 'index.js'), 0o755);
  writeFileSync(path.join(folder, 'package.json'), '{ "type": "commonjs" }\n');
  // A running server reads this to learn that its files have been replaced.
  writeFileSync(path.join(folder, 'build-id'), hash('sha256', chunks.map(({ code }) => code).join()));
  return chunks;
}

async function bundleTogether(input: Record<string, string>, folder: string, dev: boolean): Promise<OutputChunk[]> {
  const { output } = await build({
    input,
    platform: 'node',
    resolve: { mainFields: ['module', 'main'] },
    transform: { target: 'node20.19' },
    external: [...Object.keys(manifest.dependencies), ...UNUSED_PACKAGES],
    plugins: [withoutSdkValidator],
    output: {
      dir: folder,
      format: 'cjs',
      strict: true,
      dynamicImportInCjs: false,
      comments: false,
      // Names are kept for the stacks in the log. V8 stores ASCII source in half the memory.
      minify: !dev && { mangle: false, codegen: { asciiOnly: true } },
    },
  });
  return output.filter((file) => file.type === 'chunk');
}

/** The programs that run in a worker thread or a child process. */
function helperEntries(): Record<string, string> {
  const files = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.entry.ts'));
  return Object.fromEntries(files.map((file) => [path.basename(file, '.entry.ts'), path.join('src', file)]));
}
