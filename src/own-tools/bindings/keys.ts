// The keys of each binding in `x-tool`, as `schemas/meta/tool.json` describes them.

export interface ModuleKeys {
  module: string;
  cwd?: string;
  env?: Record<string, string>;
}

export type CommandElement = string | { if: string; then: string | string[]; else?: string | string[] };

export interface CommandKeys {
  command: [program: string, ...CommandElement[]];
  okExitCodes?: number[];
  allowLeadingDash?: string[];
  stdin?: string;
  cwd?: string;
  env?: Record<string, string>;
}

type Scalar = string | number | boolean;

export type HttpFields = Record<string, Scalar | { join: string; with: string } | { json: string } | { each: string }>;

export type HttpParts = Record<
  string,
  Scalar | (({ file: string; filename?: string } | { json: string } | { text: string }) & { type?: string })
>;

export interface OAuth2Spec {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
  audience?: string;
}

/** The value of `x-tool.http`. */
export interface HttpSpec {
  method?: string;
  url: string;
  headers?: Record<string, string>;
  query?: HttpFields;
  json?: unknown;
  form?: HttpFields | string;
  body?: string;
  multipart?: HttpParts;
  bodyFile?: string;
  optionalBody?: boolean;
  allowReserved?: string[];
  saveTo?: string;
  oauth2?: OAuth2Spec;
  basicAuth?: { username: string; password?: string };
  failure?: { at: string; equals?: unknown; message?: string };
  select?: string;
  fields?: string[] | string;
}

export interface SqlKeys {
  sql: { database: string; statement: string };
}
