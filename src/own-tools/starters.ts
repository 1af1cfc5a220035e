import { copyFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { installFolder } from '../system/install.js';

export const SUPPORT_FOLDER = '.pegboard';

/**
 * Copies files of `schemas/meta/` into a tool folder, for `$schema` and `import type` to point at. The installed copies
 * cannot serve: their path differs between machines, and changes under `npx`.
 */
export function copySupportFiles(folder: string, names: string[]): void {
  mkdirSync(path.join(folder, SUPPORT_FOLDER), { recursive: true });
  for (const name of names) {
    copyFileSync(path.join(installFolder(), 'schemas', 'meta', name), path.join(folder, SUPPORT_FOLDER, name));
  }
}

/** What `pegboard new` writes. Each works as it is. */
export interface Starter {
  /** By path within the folder of tools. */
  files: Record<string, string>;
  supportFiles: string[];
  /** The flags of a first `pegboard call`. */
  tryWith?: string;
}

const TEXT = { text: { type: 'string', description: 'Any text.' } };

export const starters: Record<string, (name: string) => Starter> = {
  module: (name) => ({
    files: {
      [`${name}.json`]: schemaFile('tool', 'Return a text in capitals.', TEXT, {
        effect: 'read',
        module: `./${name}.ts`,
      }),
      [`${name}.ts`]: handler(name),
    },
    supportFiles: ['tool.json', 'handler.d.ts'],
    tryWith: '--arg text=hello',
  }),

  command: (name) =>
    tool(name, 'Return a text in capitals.', TEXT, '--arg text=hello', {
      command: ['node', '--print', 'process.argv[1].toUpperCase()', '--', '{{text}}'],
    }),

  http: (name) =>
    tool(
      name,
      'Describe a public repository on GitHub.',
      {
        owner: { type: 'string', description: 'The user or organization that owns it.' },
        repo: { type: 'string', description: 'Its name.' },
      },
      '--arg owner=nodejs --arg repo=node',
      {
        http: {
          method: 'GET',
          url: '${GITHUB_API_URL:-https://api.github.com}/repos/{{owner}}/{{repo}}',
          headers: { Accept: 'application/vnd.github+json' },
          fields: ['full_name', 'description', 'stargazers_count'],
        },
      },
    ),

  sql: (name) =>
    tool(name, 'Return a text in capitals.', TEXT, '--arg text=hello --database main=sqlite:PATH', {
      sql: { database: 'main', statement: 'select upper(:text) as text' },
    }),

  prompt: (name) => ({
    files: {
      [`prompts/${name}.json`]: schemaFile('prompt', 'Ask for a summary of a text.', TEXT, {
        messages: [{ role: 'user', text: 'Summarize this in three sentences:\n\n{{text}}' }],
      }),
    },
    supportFiles: ['prompt.json'],
  }),

  resource: (name) => ({
    files: {
      [`resources/${name}.json`]: schemaFile(
        'resource',
        'A note for the assistant.',
        {},
        {
          uri: `notes://${name}`,
          mimeType: 'text/plain',
          text: 'Write the note here.',
        },
      ),
    },
    supportFiles: ['resource.json'],
  }),
};

function tool(name: string, description: string, properties: object, tryWith: string, binding: object): Starter {
  const text = schemaFile('tool', description, properties, { effect: 'read', ...binding });
  return { files: { [`${name}.json`]: text }, supportFiles: ['tool.json'], tryWith };
}

function schemaFile(kind: string, description: string, properties: object, keys: object): string {
  const file = {
    $schema: `${kind === 'tool' ? '.' : '..'}/${SUPPORT_FOLDER}/${kind}.json`,
    description,
    type: 'object',
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
    [`x-${kind}`]: keys,
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

function handler(name: string): string {
  return `import type { Context } from './${SUPPORT_FOLDER}/handler.js';

/** The "properties" of ${name}.json. Arguments are checked against that file before they get here. */
interface Args {
  text: string;
}

export default async function ({ text }: Args, context: Context): Promise<string> {
  context.progress(1, 1, 'Shouting');
  return text.toUpperCase();
}
`;
}
