// The keys of each binding in `x-tool`, as `schemas/meta/tool.json` describes them.

export interface ModuleKeys {
  module: string;
  cwd?: string;
  env?: Record<string, string>;
}

export type CommandElement = string | { if: string; then: string | string[]; else?: string | string[] };

export interface CommandKeys {
  command: [program: string, ...CommandElement[]];
  stdin?: string;
  cwd?: string;
  env?: Record<string, string>;
}

export type HttpFields = Record<string, string | number | boolean | { join: string; with: string }>;

/** The value of `x-tool.http`. */
export interface HttpSpec {
  method?: string;
  url: string;
  headers?: Record<string, string>;
  query?: HttpFields;
  json?: unknown;
  form?: HttpFields | string;
  body?: string;
  basicAuth?: { username: string; password?: string };
  failure?: { at: string; equals?: unknown; message?: string };
  select?: string;
  fields?: string[];
}

export interface SqlKeys {
  sql: { database: string; statement: string };
}
