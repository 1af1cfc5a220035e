// Patterns for case-folded paths. Each matches at any depth, and a match on a folder covers its contents. `*` matches
// any part of one name, and `{a,b}` either alternative. See docs/reference/security.md.
import { lazy } from '../core/concurrency.js';
import { ALTERED_START, COPY_PREFIX, withOriginals } from './copy-names.js';

const CLIENT_FILES =
  '.mcp.json,mcp.json,mcp_config.json,mcp-config.json,*mcp_settings.json,claude_desktop_config.json,.claude.json,' +
  'opencode.json,opencode.jsonc';

/** MCP clients' settings hold keys, and name programs to run. */
const CLIENT_SETTINGS = [
  `{${CLIENT_FILES}}{,.*}`,
  '{.claude,.gemini,.zed,zed}/{settings*.json,oauth_creds.json}{,.*}',
  '{.codex,.continue}/{config.*,auth.json}',
  '{.config,block}/goose',
];

/** Prose about such settings, and samples of them. */
const NOT_CLIENT_SETTINGS = [`{${CLIENT_FILES}}.{md,mdx,example,sample,template}`];

/** Where remotes' URLs, which often hold a token, are recorded. `GitFolders` hides more, but only of a git folder. */
const REMOTE_RECORDS = ['*.git/{config,config.worktree,fetch_head,logs}', '.hg/hgrc'];

/** Copies of these are hidden too: see `withOriginals`. */
const SECRETS = [
  '{.env,.env.*,.env-*,.env_*,.envs,.envrc,.envrc.*,*.env,.dev.vars,.dev.vars.*}',
  '{secrets,*.secrets}.{json,yaml,yml,toml}',
  // Private keys
  '{.ssh,.gnupg,.password-store,id_rsa*,id_dsa*,id_ecdsa*,id_ed25519*,ssh_host_*_key}',
  '*.{pem,pem.txt,key,key.txt,p8,p12,pfx,ppk,jks,keystore,kdbx,keychain,keychain-db}',
  // Cloud credentials
  '{.aws,.azure,.kube,.oci,.s3cfg,.boto,.vault-token,.terraformrc,kubeconfig,kubeconfig.yaml,kubeconfig.yml,*.tfstate}',
  '{credentials,.credentials,credentials.tfrc,application_default_credentials,client_secret*}.json',
  '{service-account*,service_account*,serviceaccountkey,*-firebase-adminsdk-*}.json',
  '{.config,roaming}/{gcloud,gh,github cli,hub,rclone,doctl,op,sops}',
  '.docker/config.json',
  // Package, database and git credentials
  '{.npmrc,.yarnrc.yml,.pypirc,.netrc,_netrc,.git-credentials,.pgpass,.my.cnf,.htpasswd}',
  '{.cargo,.gem,git}/credentials{,.toml}',
  '{.m2,.gradle,.composer,composer}/{settings.xml,gradle.properties,auth.json}',
  '.gitconfig',
  '.config/git/config',
  ...REMOTE_RECORDS,
  '.{bash,zsh,psql,mysql,python,node_repl}_history',
  ...CLIENT_SETTINGS,
  // Our own unfinished writes
  '.pegboard-*.tmp',
];

const NOT_SECRETS = [
  '{.env,.envrc,.env.*,*.env}.{example,sample,template,dist}',
  '{example,sample,template}.env',
  'id_*.pub',
  ...NOT_CLIENT_SETTINGS,
];

/** A translation such as `locales/en/credentials.json`. Right under `locales`, it may be a translation service's key. */
const TRANSLATION =
  /(?<=\/(?:locales?|i18n|translations)\/[a-z]{2}(?:[-_][a-z\d]{2,4}){0,2})\/(?:credentials|secrets)\.json$/;

/** A package named `kubeconfig`, on the way to a source file. The folder's other files may be clusters' credentials. */
const KUBECONFIG_PACKAGE = /\/kubeconfig(?=\/.*\.(?:go|py|rs|rb|java|[cm]?[jt]sx?)$)/gs;

const EXECUTABLE_CONFIG = [
  '{.git,.hg,.gitconfig,.husky,.githooks,.pre-commit-config.yaml,lefthook.yml,.lefthook.yml}',
  // Shells and other programs, as they start
  '.{profile,bashrc,bash_profile,bash_login,bash_logout,bash_aliases,bashrc.d,kshrc,cshrc,tcshrc,login}',
  '.{zshrc,zshenv,zprofile,zlogin,zlogout,oh-my-zsh,xinitrc,xprofile,xsession,pam_environment,vimrc,tmux.conf}',
  '{profile.ps1,microsoft.*_profile.ps1}',
  '.config/{git,fish,nushell,nvim,autostart,systemd,environment.d}',
  '.local/bin',
  'library/{launchagents,launchdaemons}',
  'start menu/programs/startup',
  // Version managers' copies of Node, which Pegboard may start
  '{.nvm,.volta,.asdf}/{versions,tools,installs}',
  '{mise,fnm}/{installs,node-versions}',
  'appdata/{local,roaming}/nvm',
  'scoop/apps',
  // Editors and assistants
  '{.vscode,.devcontainer,*.code-workspace}',
  '{code,code - insiders,cursor,windsurf}/user/{settings,tasks}.json',
  '{.claude,.cursor,.gemini,.windsurf}/{hooks,hooks.json,commands,agents,skills,plugins,extensions}',
  '.zed/tasks.json',
  // Hidden too, unless --allow shows them
  ...CLIENT_SETTINGS,
  '{.envrc,.npmrc,.yarnrc.yml,.ssh}',
];

const AS_REGEX: Record<string, string> = { '.': '\\.', '*': '[^/]*', '{': '(?:', ',': '|', '}': ')' };

function compile(patterns: string[], end: string): RegExp {
  const translate = (pattern: string): string => pattern.replace(/[.*{,}]/g, (mark) => AS_REGEX[mark]!);
  return new RegExp(`/(?:${patterns.map(translate).join('|')})${end}`, 's');
}

function parentsOf(pattern: string): string[] {
  return [...pattern.matchAll(/\//g)].map(({ index }) => pattern.slice(0, index));
}

function expandBraces(pattern: string): string[] {
  const [, before, choices, after] = /^(.*?)\{(.*?)\}(.*)$/.exec(pattern) ?? [];
  return choices === undefined ? [pattern] : choices.split(',').flatMap((one) => expandBraces(before + one + after));
}

/** A cheap regex for the patterns' first literal text. Every path that they match has that text, as do its copies. */
function prefilterFor(patterns: string[]): RegExp {
  const names = patterns.map((pattern) => pattern.split('/')[0]!.split('*'));
  // A copy's mark may come before any dot, so the literal ends at the first one.
  const anyOf = (texts: string[]): string =>
    [...new Set(texts.map((text) => /^\.?[^.]*/.exec(text)![0]))].join('|').replaceAll('.', '\\.');
  const starts = anyOf(names.flatMap(([start]) => start || []));
  const parts = anyOf(names.flatMap(([start, part = '']) => (start ? [] : part)));
  return new RegExp(`(?:^|/)${COPY_PREFIX}*(?:${ALTERED_START}|\\.?(?:${starts}))|${parts}`);
}

const secretPrefilter = lazy(() => prefilterFor(SECRETS.flatMap(expandBraces)));
const secret = compile(SECRETS, '(?:/|$)');
const notSecret = compile(NOT_SECRETS, '$');
const notClientSettings = compile(NOT_CLIENT_SETTINGS, '$');
const remoteRecord = compile(REMOTE_RECORDS, '(?:/|$)');
const executableConfig = compile(EXECUTABLE_CONFIG, '(?:/|$)');
const parentOfGuarded = compile([...SECRETS, ...EXECUTABLE_CONFIG].flatMap(parentsOf), '$');

export function isSecret(folded: string): boolean {
  if (!mayBeSecret(folded)) return false;
  return withOriginals(folded).some((name) => secret.test(name) && secret.test(withoutHarmless(name)));
}

/** The rest of the path is still judged: nothing in `.aws` is harmless. */
function withoutHarmless(folded: string): string {
  return folded.replace(KUBECONFIG_PACKAGE, '').replace(TRANSLATION, '').replace(notSecret, '');
}

/** Whether the folder's own path affects which names in it are secret, as `.docker` does for `config.json`. */
export function affectsNames(folder: string): boolean {
  return mayBeSecret(folder) && withOriginals(folder).some((name) => secret.test(name) || parentOfGuarded.test(name));
}

/** A prefilter: false for nearly all names and paths, and far faster than the patterns themselves. */
export function mayBeSecret(folded: string): boolean {
  return secretPrefilter().test(folded);
}

export function isRemoteRecord(folded: string): boolean {
  return remoteRecord.test(folded);
}

export function isExecutableConfig(folded: string): boolean {
  return executableConfig.test(folded) && executableConfig.test(folded.replace(notClientSettings, ''));
}

/** Such as `.claude`: an ordinary name, but some names in it are guarded. */
export function isParentOfGuarded(folded: string): boolean {
  return withOriginals(folded).some((name) => parentOfGuarded.test(name));
}
