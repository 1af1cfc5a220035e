import { readFile } from 'node:fs/promises';
import { APP_MIME_TYPE, type ResourceContents } from '../../../core/result.js';
import { bundledFile } from '../../../system/install.js';

export default async function read(): Promise<ResourceContents> {
  return {
    uri: 'ui://pegboard/chart',
    mimeType: APP_MIME_TYPE,
    text: await readFile(bundledFile('chart.html'), 'utf8'),
  };
}
