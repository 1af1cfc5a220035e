import { version } from '../generated/version.js';

export const serverInfo = { name: 'pegboard', title: 'Pegboard', version };

export const capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};
