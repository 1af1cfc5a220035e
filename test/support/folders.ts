import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { removeAtEnd } from './cleanup.js';

/** Writes `{ 'a/b.txt': contents }` under `folder`. A name that ends in `/` is a folder; a plain object is JSON. */
export function writeFiles(folder, files) {
  for (const [name, contents] of Object.entries(files)) {
    const file = path.join(folder, name);
    mkdirSync(name.endsWith('/') ? file : path.dirname(file), { recursive: true });
    if (name.endsWith('/')) continue;
    writeFileSync(
      file,
      typeof contents === 'string' || ArrayBuffer.isView(contents) ? contents : JSON.stringify(contents, null, 2),
    );
  }
}

export function tempFolder(files = {}) {
  const folder = removeAtEnd(realpathSync(mkdtempSync(path.join(tmpdir(), 'pegboard-test-'))));
  writeFiles(folder, files);
  return folder;
}
