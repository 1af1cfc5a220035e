import { describe, expect, test } from '@jest/globals';
import { existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { buildFence } from '../../src/workspace/fence.js';
import { tempFolder, writeFiles } from '../support/folders.js';
import { connect, projectFolder } from '../support/server.js';
import { contentsOf, sharedServer } from '../support/workspace.js';

const folderWith = sharedServer();
const words = (text) => text.trim().split(/\s+/);
const dryWrite = (name) => ['write_file', { path: name, content: '', dryRun: true }];

describe('secrets', () => {
  test.each(
    words(`.env .ENV .env.local .env.example.bak prod.env .envrc .env/inner .e\u200cnv .ſsh/config id_rsa .ssh/id_rsa.pub
      tls.key site.pem .aws/credentials .config/gcloud/x .docker/config.json .npmrc .git-credentials terraform.tfstate
      .cargo/credentials.toml .mcp.json .vscode/mcp.json .cursor/mcp.json claude_desktop_config.json .claude.json
      .claude/settings.local.json .codex/config.toml .git/config .git/FETCH_HEAD .git/logs/HEAD
      bare.git/config .gitconfig .hg/hgrc kubeconfig/prod kubeconfig/prod.yaml kubeconfig/.env.ts .kube/kubeconfig/a.go
      mcp.json.bak mcp.json.bak.md mcp.json.md/a .ssh/mcp.json.md locales/credentials.json locales/sync/credentials.json
      .aws/locales/en/credentials.json locales/en/client_secret.json`),
  )('%s is hidden, and the refusal names --allow', async (name) => {
    const { fails } = folderWith({ [name]: 'SECRET' });
    expect(await fails('read_file', { path: name })).toMatch(/is hidden.*--allow/);
    expect(await fails('copy_file', { source: name, destination: 'plain' })).toContain('is hidden');
    expect(await fails('move_file', { source: name, destination: 'plain' })).toContain('is hidden');
  });

  test.each(
    words(`.env.example .env.local.sample env.ts environment.md id_rsa.pub keys.md src/credentials/index.ts .gitignore
      .github/workflows/ci.yml package.json .claude/worktrees/a/src/b.ts src/hooks/use.ts pkg/kubeconfig/load.go
      docs/mcp.json.md .mcp.json.example locales/en/credentials.json i18n/pt-BR/secrets.json`),
  )('%s is an ordinary file', async (name) => {
    const { ok } = folderWith();
    await ok('write_file', { path: name, content: 'text' });
    expect(await ok('read_file', { path: name })).toBe('text');
  });

  test('are hidden through a link to one, and behind a link named as one', async () => {
    const { at, fails } = folderWith({ '.env': 'SECRET', 'app/values': 'SECRET' });
    symlinkSync('.env', at('plain'));
    symlinkSync('values', at('app/.env'));
    for (const name of ['plain', 'app/.env']) expect(await fails('read_file', { path: name })).toContain('is hidden');
  });

  test('may move with their folder only while they stay hidden', async () => {
    const { ok, fails, contents } = folderWith({ 'app/.env': 'SECRET', '.docker/config.json': 'SECRET' });
    await ok('move_file', { source: 'app', destination: 'moved' });
    expect(await fails('move_file', { source: '.docker', destination: 'docker' })).toMatch(/is hidden.*--allow/);
    expect(Object.keys(contents())).toEqual(['.docker/config.json', 'moved/.env']);
  });

  test('cannot be moved to where they would pass for a translation', async () => {
    const { fails } = folderWith({ 'app/en/credentials.json': 'SECRET' });
    expect(await fails('move_file', { source: 'app', destination: 'locales' })).toContain('is hidden');
  });

  test('are left out of a copy of their folder, which says so', async () => {
    const { at, ok } = folderWith({ '.docker/config.json': 'SECRET', '.docker/.ssh/a': 'SECRET', '.docker/b': 'b' });
    expect(await ok('copy_file', { source: '.docker', destination: 'copy' })).toContain('Left out: 3 entries');
    expect(contentsOf(at('copy'))).toEqual({ b: 'b' });
  });

  test("in git's records are in no search, and go with a copy only if they stay hidden", async () => {
    const records = { '.git/config': 'SECRET', '.git/logs/HEAD': 'SECRET', '.git/modules/a/config': 'SECRET' };
    const { at, ok } = folderWith({ 'app/': '' });
    writeFiles(at('app'), records);
    expect(await ok('search_content', { path: 'app/.git', pattern: 'SECRET' })).toContain('No matches');
    await ok('copy_file', { source: 'app', destination: 'copy' });
    expect(contentsOf(at('copy'))).toEqual(records);
    await ok('copy_file', { source: 'app/.git', destination: 'plain' });
    expect(contentsOf(at('plain'))).toEqual({});
  });

  test('are not deleted or replaced with their folder', async () => {
    const { fails, contents } = folderWith({ 'app/deep/.env': 'SECRET', 'other/': '' });
    expect(await fails('delete_file', { path: 'app', recursive: true, permanent: true })).toContain('is hidden');
    expect(await fails('move_file', { source: 'other', destination: 'app', overwrite: true })).toContain('is hidden');
    expect(contents()['app/deep/.env']).toBe('SECRET');
  });

  test('have their saved versions hidden too, even with the store inside the folder', async () => {
    const folder = tempFolder({ 'app/.env': 'SECRET' });
    const env = { PEGBOARD_STATE_DIR: path.join(folder, 'deep/state') };
    const open = await connect([folder, '--allow', '**'], { env });
    await open.ok('delete_file', { path: 'app', recursive: true });
    const saved = Object.keys(contentsOf(folder)).find((name) => name.endsWith('/.env'));
    expect(await open.fails('read_file', { path: saved })).toContain('state folder');
    expect(await open.fails('move_file', { source: 'deep', destination: 'b' })).toContain('stays where it is');

    const { fails } = await connect([folder], { env });
    for (const name of ['app', 'app/.env']) expect(await fails('restore_file', { path: name })).toContain('is hidden');
  });
});

describe('files that make programs run code', () => {
  test.each(
    words(`.git .git/index .GIT/hooks/pre-commit .g\u200cit/index bare/HEAD .husky/pre-push .bashrc .zshenv
      .nvm/versions/node/v22/bin/node .local/share/fnm/node-versions/v22/installation/bin/node
      .config/fish/config.fish .config/autostart/a.desktop Library/LaunchAgents/a.plist .vscode/tasks.json
      .claude/hooks/a.sh .cursor/hooks.json a.code-workspace`),
  )('%s cannot be made', async (name) => {
    const { fails, contents } = folderWith({ plain: '' });
    expect(await fails('write_file', { path: name, content: '' })).toMatch(/is protected.*--allow/);
    for (const tool of ['move_file', 'copy_file']) await fails(tool, { source: 'plain', destination: name });
    expect(contents()).toEqual({ plain: '' });
  });

  test('can be read, and travel with their project, but are not deleted with it', async () => {
    const { ok, fails } = folderWith({ 'app/.git/HEAD': 'ref: refs/heads/main', 'app/.git/config': 'text' });
    await ok('move_file', { source: 'app', destination: 'moved' });
    await ok('copy_file', { source: 'moved', destination: 'copy' });
    expect(await ok('read_file', { path: 'copy/.git/HEAD' })).toBe('ref: refs/heads/main');
    expect(await fails('delete_file', { path: 'moved', recursive: true })).toContain('".git" that is protected');
  });

  test("include a bare repository's", async () => {
    const { fails } = folderWith({ 'store/HEAD': 'ref: refs/heads/main\n', 'detached/HEAD': 'a'.repeat(5000) });
    for (const name of ['store/config', 'store/hooks/update', 'detached/config'])
      expect(await fails(...dryWrite(name))).toContain('protected');
  });

  test('cannot be put together under another name first', async () => {
    const { at, fails } = folderWith({ 'a/hooks/run.sh': '', 'b/settings.json': '' });
    symlinkSync('b', at('link'));
    for (const source of ['a', 'b', 'link']) await fails('move_file', { source, destination: '.claude' });
    for (const source of ['a', 'b']) await fails('copy_file', { source, destination: '.claude' });
    expect(existsSync(at('.claude'))).toBe(false);
  });

  test('are guarded where the links in a home folder lead', async () => {
    const home = tempFolder({ 'dotfiles/zshrc': '', 'dotfiles/aws/config': 'SECRET', 'dotfiles/notes': '' });
    symlinkSync('dotfiles/zshrc', path.join(home, '.zshrc'));
    symlinkSync('dotfiles/aws', path.join(home, '.aws'));
    const { ok, fails } = await connect(['~/dotfiles'], { env: { HOME: home } });
    expect(await fails(...dryWrite('zshrc'))).toContain('protected');
    expect(await fails('read_file', { path: 'aws/config' })).toContain('hidden');
    await ok(...dryWrite('notes'));
  });

  test('include --tools folders and the built server, but not the rest of its checkout', async () => {
    const folder = tempFolder({ 'my/tools/': '' });
    const { call, fails } = await connect([projectFolder, folder, '--tools', path.join(folder, 'my/tools')]);
    for (const name of ['dist/index.js', 'dist/new.js', 'package.json', path.join(folder, 'my/TOOLS/a.json')]) {
      expect(await fails(...dryWrite(name))).toContain('protected');
    }
    // The checkout may belong to another user.
    expect((await call(...dryWrite('src/index.ts'))).text).toMatch(/^Would overwrite|permission is denied/);
    const [source, destination] = ['my', 'other'].map((name) => path.join(folder, name));
    expect(await fails('move_file', { source, destination })).toContain('stays where it is');
  });
});

test('asking for the names in a folder hides just what asking for each path does', async () => {
  const [folder, home] = [tempFolder({ values: '' }), tempFolder()];
  symlinkSync('values', path.join(folder, '.env'));
  const names = words(`a .ENV .env.example a.pem config.json config logs gcloud values state private id_rsa2 x.env
    ssh_host_a_key a-firebase-adminsdk-b.json Secrets.yml .zsh_history cline_mcp_settings.json.bak kubeconfig`);
  for (const deny of [[], ['private']]) {
    const settings = { allow: ['open/*.pem'], deny, toolFolders: [] };
    const fence = await buildFence([folder], { settings, home, state: `${folder}/b/state`, protectedPaths: () => [] });
    for (const inner of words('. a b b/state open .docker .config .ssh .git .git/modules/a/b a.git').map((name) =>
      path.join(folder, name),
    )) {
      expect(names.filter(fence.hidesIn(inner))).toEqual(
        names.filter((name) => fence.isHidden(path.join(inner, name))),
      );
    }
  }
});

describe('--allow and --deny', () => {
  test('adjust what is hidden, by name, relative path or absolute path, and --deny wins', async () => {
    const top = tempFolder({ 'private/in/': '' });
    const folder = path.join(top, 'private/in');
    const allow = ['.env', 'certs/*.pem', '.vscode/**'];
    const deny = ['private', '*.LOG', './docs/hr/', 'certs/prod.pem', `${folder}/top*`];
    const { call } = await connect([
      folder,
      ...allow.map((glob) => `--allow=${glob}`),
      ...deny.map((glob) => `--deny=${glob}`),
    ]);
    const usable = words('a .env app/.env certs/a.pem .vscode/tasks.json app/docs/hr/a app/top');
    const refused = words('.env.local a.pem certs/prod.pem app/private/a app/a.log docs/hr docs/hr/a/b topmost/a');
    const results = await Promise.all([...usable, ...refused].map((name) => call(...dryWrite(name))));
    expect([...usable, ...refused].filter((_, index) => !results[index].isError)).toEqual(usable);
  });

  test('a broad --allow shows secrets and lifts no protection', async () => {
    const { ok, fails } = await connect([tempFolder({ '.mcp.json': 'text' }), '--allow', '**']);
    expect(await ok('read_file', { path: '.mcp.json' })).toBe('text');
    for (const name of ['.mcp.json', '.git/config']) expect(await fails(...dryWrite(name))).toContain('protected');
  });
});
