import { build, type Metafile } from 'esbuild';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** Writes the MCP Apps view as one page with its script inside, since a client lets it fetch nothing. */
export async function bundleChartView(folder: string): Promise<Metafile> {
  const { outputFiles, metafile } = await build({
    entryPoints: ['src/mcp/apps/chart.ts'],
    bundle: true,
    format: 'esm',
    minify: true,
    legalComments: 'none',
    metafile: true,
    write: false,
  });
  // esbuild escapes `</script`, but `<!--` also changes where a browser ends the script.
  const script = outputFiles[0]!.text.replaceAll('<!--', '\\x3c!--');
  const page = readFileSync('src/mcp/apps/chart.html', 'utf8').replace('</script>', () => `${script}</script>`);
  writeFileSync(path.join(folder, 'chart.html'), page);
  return metafile;
}
