import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build, type OutputChunk } from 'rolldown';

/** Writes the MCP Apps view as one page with its script inside, since a client lets it fetch nothing. */
export async function bundleChartView(folder: string): Promise<OutputChunk> {
  const { output } = await build({
    input: 'src/mcp/apps/chart.ts',
    output: { codeSplitting: false, minify: true, comments: false },
    write: false,
  });
  // Either of these changes where a browser ends the script.
  const script = output[0].code.replace(/<(?=!--|\/script)/gi, '\\x3c');
  const page = readFileSync('src/mcp/apps/chart.html', 'utf8').replace('</script>', () => `${script}</script>`);
  writeFileSync(path.join(folder, 'chart.html'), page);
  return output[0];
}
