import type { Binding } from './binding.js';
import command from './command/command.js';
import http from './http/http.js';
import { moduleBinding } from './module/module.js';
import sql from './sql.js';

/** By the key of `x-tool` that chooses each, with the other keys that may stand beside it. */
export const bindings: Record<string, { binding: Binding<never>; beside: string[] }> = {
  module: { binding: moduleBinding('x-tool'), beside: ['cwd', 'env'] },
  command: { binding: command, beside: ['stdin', 'cwd', 'env'] },
  http: { binding: http, beside: [] },
  sql: { binding: sql, beside: [] },
};
