import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import { readdirSync } from 'node:fs';
import tseslint from 'typescript-eslint';

/** A folder may import only those after it. */
const layers = ['cli', 'mcp', 'catalog', 'toolsets', 'own-tools', 'formats', 'sql', 'workspace', 'system', 'core'];
const toolsets = readdirSync(new URL('src/toolsets', import.meta.url));

const noFolders = (folders, message) => ({ regex: `^(\\.\\./)+(${folders.join('|')})/`, message });

function importRule(layer, folder = layer, more = []) {
  const above = layers.slice(0, layers.indexOf(layer));
  const patterns = [{ regex: '^zod', message: 'Schemas are JSON Schema files, checked with ajv.' }, ...more];
  if (above.length > 0) patterns.push(noFolders(above, `Imports point down: ${layers.join(' > ')}.`));
  if (layer !== 'mcp') patterns.push({ regex: '^@modelcontextprotocol/', message: 'Only src/mcp imports an SDK.' });
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

function toolsetRule(toolset) {
  const others = toolsets.filter((other) => other !== toolset);
  const patterns = [noFolders(others, 'Toolsets never import each other.')];
  return importRule('toolsets', `toolsets/${toolset}`, patterns);
}

export default defineConfig(
  globalIgnores(['dist', '.dev', 'coverage', '**/generated']),
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
  {
    files: ['src/**/*.ts', 'scripts/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      'no-console': 'error',
    },
  },
  layers.map((layer) => importRule(layer)),
  toolsets.map(toolsetRule),
  {
    files: ['src/toolsets/files/*.ts'],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '^(node:)?fs($|/)',
              allowTypeImports: true,
              message: "A tool reaches users' files through the workspace.",
            },
          ],
        },
      ],
    },
  },
);
