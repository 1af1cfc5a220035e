import { chmodSync } from 'node:fs';
import { tempFolder, writeFiles } from './folders.js';

/** The files of a TypeScript tool, which needs a real Node to run in. */
export const SHOUT_TOOL = {
  'shout.ts': 'export default ({ text }: { text: string }): string => text.toUpperCase();',
  'shout.json': {
    description: 'Shouts.',
    type: 'object',
    properties: { text: { type: 'string' } },
    'x-tool': { effect: 'read', module: './shout.ts' },
  },
};

/**
 * The variables that make a server's process look like Claude Desktop's: it is Electron, `execPath` is an app that
 * leaves `startedMarker` and crashes, and no addon loads. With `visibleNodes`, no Node outside that folder can be run.
 */
export function desktopHost({ visibleNodes = '/' } = {}) {
  const folder = tempFolder();
  const startedMarker = `${folder}/started`;
  writeFiles(folder, {
    Claude: `#!/bin/sh\n: > ${startedMarker}\nexit 133\n`,
    'host.cjs': `
      process.execPath = '${folder}/Claude';
      process.versions.electron = '38.0.0';
      process.dlopen = () => { throw new Error('code signature not valid for use in process'); };
      const fs = require('node:fs');
      const { accessSync } = fs;
      fs.accessSync = (file, mode) =>
        accessSync(/\\/node$/.test(file) && !file.startsWith('${visibleNodes}') ? '${folder}/missing' : file, mode);
      require('node:module').syncBuiltinESMExports();`,
  });
  chmodSync(`${folder}/Claude`, 0o755);
  return { env: { NODE_OPTIONS: `-r ${folder}/host.cjs` }, startedMarker };
}
