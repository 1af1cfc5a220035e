// Usage: build.ts [--dev]. A dev build goes to .dev/, readable and with no warm-up.
import { rmSync } from 'node:fs';
import { bundle } from './build/bundle.js';
import { generate } from './build/generate.js';
import { writeNotices } from './build/notices.js';
import { bundleChartView } from './build/views.js';
import { warmCodeCache } from './build/warm-cache.js';
import { generatePlaces } from './places.js';

const dev = process.argv.includes('--dev');
const folder = dev ? '.dev' : 'dist';

await generate();
await generatePlaces();
rmSync(folder, { recursive: true, force: true });
const bundled = [...(await bundle(folder, dev)), await bundleChartView(folder)];
if (!dev) {
  writeNotices(folder, bundled);
  warmCodeCache(folder);
}
