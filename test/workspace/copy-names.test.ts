import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { buildFence } from '../../src/workspace/fence.js';
import { docx, paragraph } from '../support/documents.js';
import { tempFolder } from '../support/folders.js';
import { gitSetup } from '../support/git.js';
import { copyOf, SECRET_PATHS } from '../support/secrets.js';
import { connect } from '../support/server.js';
import { sharedServer } from '../support/workspace.js';

const folderWith = sharedServer(
  ['clients.csv', 'payroll.zip', 'pay-2024.csv', 'old-staff.csv'].flatMap((name) => ['--deny', name]),
);
const list = (text) => text.trim().split(/\s*[|\n]\s*/);

describe('copies of secrets', () => {
  test.each(
    list(`secrets.yaml~ | #.env# | .env copy | prod.env.bak | .secrets.yaml.swp | .envrc.local | server.key.bak
      terraform.tfstate.1700000000.backup | terraform.tfstate.backup | .env~ | .id_rsa.swo | credentials (1).json
      secrets copy 2.yaml | secrets - Kopie.yaml | Copy of .npmrc | cert.p12.1 | secrets.yaml.bak-before-upgrade
      secrets (Ann's conflicted copy 2024-01-31).toml | secrets_BACKUP_4711.yaml | %home%ann%secrets.yaml.swp
      old_secrets.yaml | backup-credentials.json | secrets.yaml-e | .envbak | .netrc.disabled | server.pem.txt
      secrets.yaml.crdownload | payroll.zip.bak | payroll.zip~ | pay-2024 (1).csv | old-staff.csv~
      .env2 | .env2.local | prod.env1 | secrets2.yaml | .npmrc20240131 | .envold | .ssh2/config | cert.p12.bak.prod
      _secrets.yaml.swp | _env.swo | _.netrc.swp | _clients.csv.swp | secrets.yaml.bak.prod | server.key.old.ann.2
      secrets.yaml.prod.bak | credentials.json.save.mine | clients.csv.orig.ann | secrets.yaml~ann | secrets.prod.yaml
      secrets_REMOTE_4711.yaml | credentials_BASE_4711.json | clients_LOCAL_4711.csv | secrets.yaml.mine | server.key.r123
      secrets.yaml.dpkg-dist | server.key.ucf-old | credentials.json.txt | server.key.txt | server.pem.txt.bak
      server.pem (1).txt | server.pem.txt.gz | secrets.test.yaml | secrets-qa.yml | kubeconfig.yaml | kubeconfig (1).yaml
      prod.secrets.yaml | .secrets.toml | app.secrets.json.bak | secrets.yaml- | secrets.yaml_ | .htpasswd- | clients.csv_
      .ssh.old/config | .docker copy/config.json~ | .aws.tar.gz | clients.csv~ | .clients.csv.swp | clients (2).csv`),
  )('%s is hidden', async (name) => {
    const { ok, fails } = folderWith({ [name]: 'SECRET' });
    expect(await fails('read_file', { path: name })).toContain('is hidden');
    expect(await ok('search_content', { path: '.', pattern: 'SECRET' })).toMatch(/^No matches/);
    expect(await ok('directory_tree', { path: '.' })).not.toContain(path.basename(name));
  });

  test.each(
    list(`notes.txt~ | #draft.md# | .main.ts.swp | report (1).pdf.txt | data.csv.bak | example.env.bak | .envrc.example
      secrets.md | secrets copy.md | secrets.schema.json | config.env.js | api.key.ts | monkey.1 | hot.keys.old
      old-notes.md | copy-secrets.yml | backup.sh | vitamin-e | payroll.csv.bak | pay-2025 (1).csv | staff.csv
      .env2.example | .env.dev.example | .env.backup.example | config.env.old.js | api.key (1).ts | mcp3008.json
      _notes.md.swp | _clients.csv | clients2.csv | clients.dev.csv | notes.md.bak.prod | kubeconfig.old.html | .venv2
      clients_remote.csv | clients-r2.csv | clients.test.csv | secrets.txt | secrets.test.ts | kubeconfig_test.go | a.json.txt
      notes.md_ | prod.secrets.ts | __tests__/a.ts
      .environment | env.bak | credentials-form.json | my-secrets.yaml.md | clients-2024.csv | backup/old/copy.txt`),
  )('%s is an ordinary file', async (name) => {
    const { ok } = folderWith({ [name]: 'text' });
    expect(await ok('read_file', { path: name })).toBe('text');
    expect(await ok('directory_tree', { path: '.' })).toContain(path.basename(name));
  });

  test('of a file that a hidden name links to are hidden', async () => {
    const folder = tempFolder({ values: 'SECRET', 'values~': 'SECRET' });
    symlinkSync('values', path.join(folder, '.env'));
    expect(await (await connect([folder])).ok('list_directory')).toBe('No entries.');
  });

  test('are hidden in every spelling, in listings too, and copies of other files are not', async () => {
    const [folder, home] = [tempFolder(), tempFolder()];
    const settings = { allow: [], deny: [], toolFolders: [] };
    const fence = await buildFence([folder], { settings, home, state: home, protectedPaths: () => [] });
    const ordinary = ['notes.md', 'src/config.json', '.gitignore', 'keys/index.ts', 'Makefile', 'environment.yaml'];
    const verdicts = (name) => {
      const real = path.join(folder, name);
      return [fence.isHidden(real), fence.hidesIn(path.dirname(real))(path.basename(real))];
    };
    const check = (names, hidden) =>
      fc.assert(
        fc.property(copyOf(names), (name) => void expect(verdicts(name)).toEqual([hidden, hidden])),
        { seed: 12, numRuns: 3000 },
      );
    check(SECRET_PATHS, true);
    check(ordinary, false);
  });
});

describe('a Keynote deck', () => {
  const zip = docx(paragraph('Slide'));
  const files = { 'Board deck.key': zip, 'Old.key/Index.zip': zip, 'server.key': 'SECRET', '.ssh/a.key': zip };

  test('is listed, found and read, unlike a key', async () => {
    const { ok, fails } = folderWith({ ...files, 'Old.key/.env': 'SECRET', 'certs.key/a': 'SECRET' });
    expect(await ok('list_directory', { path: '.' })).toBe('Board deck.key\nOld.key/');
    expect(await ok('list_directory', { path: 'Old.key' })).toBe('Index.zip');
    expect(await ok('search_files', { path: '.', pattern: '*.key' })).toMatch(/^\S+Board deck.key\n\S+Old.key\/$/);
    expect(await ok('read_file', { path: 'Board deck.key' })).toContain('is a binary file');
    expect(await fails('read_file', { path: 'Bord deck.ky' })).toContain('Board deck.key');
  });

  test('moves and is copied, alone or with its folder', async () => {
    const { ok, at } = folderWith(files);
    await ok('move_file', { source: 'Board deck.key', destination: 'talks/2024.key' });
    await ok('move_file', { source: 'Old.key', destination: 'talks/Old.key' });
    await ok('copy_file', { source: 'talks/2024.key', destination: 'talks/2025.key' });
    await ok('copy_file', { source: 'talks', destination: 'more' });
    expect(await ok('list_directory', { path: 'more' })).toBe('2024.key\n2025.key\nOld.key/');
    expect(existsSync(at('more/Old.key/Index.zip'))).toBe(true);
  });

  test('opens no way to make, replace or detect a key, and cannot be lost', async () => {
    const { fails, contents } = folderWith({ ...files, plain: 'text' });
    const before = contents();
    await fails('move_file', { source: 'Board deck.key', destination: 'server.key', overwrite: true });
    for (const destination of ['new.key', 'Board deck.key'])
      await fails('copy_file', { source: 'plain', destination, overwrite: true });
    for (const name of ['Board deck.key', 'Old.key/Index.zip']) {
      expect(await fails('write_file', { path: name, content: '' })).toContain('Keynote deck');
      expect(await fails('delete_file', { path: name })).toContain('Keynote deck');
    }
    for (const [tool, args] of [['read_file'], ['delete_file'], ['write_file', { content: '' }]]) {
      const missing = await fails(tool, { path: 'absent.key', ...args });
      expect(missing.replace('absent', 'server')).toBe(await fails(tool, { path: 'server.key', ...args }));
    }
    expect(contents()).toEqual(before);
  });

  test("does not reveal the key that had its name in git's history", async () => {
    const repo = (await gitSetup()).repository({ 'a.key': 'SECRET' });
    repo.write({ 'a.key': zip });
    for (const tool of ['git_show', 'git_diff']) expect(await repo.ok(tool)).not.toContain('SECRET');
  });
});
