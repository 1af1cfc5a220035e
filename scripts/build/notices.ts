import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { OutputChunk } from 'rolldown';

const DATA_NOTICE = `Places (GeoNames, CC BY 4.0)

The table of places is selected and condensed from GeoNames (https://www.geonames.org/), which is licensed under
Creative Commons Attribution 4.0 (https://creativecommons.org/licenses/by/4.0/). Its airports are from OurAirports
(https://ourairports.com/data/), which is in the public domain.`;

/** Writes the licence of every package whose code is in the bundle. */
export function writeNotices(folder: string, chunks: OutputChunk[]): void {
  const inputs = chunks.flatMap(({ moduleIds }) => moduleIds).map((file) => file.replaceAll(path.sep, '/'));
  const packages = new Set(inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const notices = [...new Set([...packages].map(noticeOf))].sort();
  const text = ['Pegboard bundles the following work of others.', DATA_NOTICE, ...notices];
  writeFileSync(path.join(folder, 'NOTICES.txt'), `${text.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`);
}

function noticeOf(folder: string): string {
  const read = (name: string): string => readFileSync(path.join(folder, name), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json')) as Record<string, string | undefined>;
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => /^(licen[cs]e|notice|copying)/i.test(name))
    .flatMap((entry) =>
      entry.isDirectory()
        ? readdirSync(path.join(folder, entry.name)).map((file) => path.join(entry.name, file))
        : entry.name,
    );
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts.map(read)].join('\n\n');
}
