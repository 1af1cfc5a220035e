// Patterns for folded paths. Each matches at any depth, and takes in all that a folder of that name holds.
// `*` stands for any part of one name, `**` for any folders, and `{a,b}` for a choice. See docs/security.md.
import { once } from '../../core/once.js';

/** MCP clients' settings hold keys, and name programs to run. */
const CLIENT_SETTINGS = [
  '{.mcp.json,mcp.json,mcp_config.json,mcp-config.json,*mcp_settings.json,claude_desktop_config.json,.claude.json}{,.*}',
  '{.claude,.gemini,.zed,zed}/{settings*.json,oauth_creds.json}{,.*}',
  '{.codex,.continue}/{config.*,auth.json}',
  '{opencode.json,opencode.jsonc}{,.*}',
  '{.config,block}/goose',
];

/** Where a repository, its submodules and its work trees record remotes' URLs, which often hold a token. */
const REMOTE_RECORDS = [
  '*.git/{config,config.worktree,fetch_head,logs}',
  '.git/**/{config,config.worktree,fetch_head,logs}',
  '.hg/hgrc',
];

const SECRETS = [
  '{.env,.env.*,.env-*,.env_*,.env~,.envs,.envrc,*.env,.dev.vars,.dev.vars.*}',
  '{secrets,.secrets}.{json,yaml,yml,toml}',
  // Private keys
  '{.ssh,.gnupg,.password-store,id_rsa*,id_dsa*,id_ecdsa*,id_ed25519*,ssh_host_*_key}',
  '*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx,keychain,keychain-db}',
  // Cloud credentials
  '{.aws,.azure,.kube,.oci,.s3cfg,.boto,.vault-token,.terraformrc,kubeconfig,*.tfstate,*.tfstate.backup}',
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

const NOT_SECRETS = ['{.env,.env.*,*.env}.{example,sample,template,dist}', '{example,sample,template}.env', 'id_*.pub'];

const RUN_BY_OTHERS = [
  '{.git,.hg,.gitconfig,.husky,.githooks,.pre-commit-config.yaml,lefthook.yml,.lefthook.yml}',
  // Shells and other programs, as they start
  '.{profile,bashrc,bash_profile,bash_login,bash_logout,bash_aliases,bashrc.d,kshrc,cshrc,tcshrc,login}',
  '.{zshrc,zshenv,zprofile,zlogin,zlogout,oh-my-zsh,xinitrc,xprofile,xsession,pam_environment,vimrc,tmux.conf}',
  '{profile.ps1,microsoft.*_profile.ps1}',
  '.config/{git,fish,nushell,nvim,autostart,systemd,environment.d}',
  '.local/bin',
  'library/{launchagents,launchdaemons}',
  'start menu/programs/startup',
  // Editors and assistants
  '{.vscode,.devcontainer,*.code-workspace}',
  '{code,code - insiders,cursor,windsurf}/user/{settings,tasks}.json',
  '{.claude,.cursor,.gemini,.windsurf}/{hooks,hooks.json,commands,agents,skills,plugins,extensions}',
  '.zed/tasks.json',
  // Hidden too, unless --allow shows them
  ...CLIENT_SETTINGS,
  '{.envrc,.npmrc,.yarnrc.yml,.ssh}',
];

const AS_REGEX: Record<string, string> = { '.': '\\.', '**': '.*', '*': '[^/]*', '{': '(?:', ',': '|', '}': ')' };

function compile(patterns: string[], end: string): RegExp {
  const translate = (pattern: string): string => pattern.replace(/\*\*|[.*{,}]/g, (mark) => AS_REGEX[mark]!);
  return new RegExp(`/(?:${patterns.map(translate).join('|')})${end}`, 's');
}

function parentsOf(pattern: string): string[] {
  return [...pattern.matchAll(/\//g)].map(({ index }) => pattern.slice(0, index));
}

function choicesOf(pattern: string): string[] {
  const [, before, choices, after] = /^(.*?)\{(.*?)\}(.*)$/.exec(pattern) ?? [];
  return choices === undefined ? [pattern] : choices.split(',').flatMap((one) => choicesOf(before + one + after));
}

const secretClues = once(() => {
  const names = SECRETS.flatMap(choicesOf).flatMap((pattern) => (pattern.includes('/') ? [] : [pattern.split('*')]));
  const anyOf = (texts: string[]): string => `(?:${texts.join('|').replaceAll('.', '\\.')})`;
  return {
    starts: new RegExp(`^${anyOf(names.flatMap(([start]) => start || []))}`),
    parts: new RegExp(anyOf(names.flatMap(([start, part = '']) => (start ? [] : part)))),
  };
});

const secret = compile(SECRETS, '(?:/|$)');
const notSecret = compile(NOT_SECRETS, '$');
const remoteRecord = compile(REMOTE_RECORDS, '(?:/|$)');
const runByOthers = compile(RUN_BY_OTHERS, '(?:/|$)');
const parentOfGuarded = compile([...SECRETS, ...RUN_BY_OTHERS].flatMap(parentsOf), '$');

export function isSecret(folded: string): boolean {
  return secret.test(folded) && secret.test(folded.replace(notSecret, ''));
}

/** False for nearly all names, and far quicker to ask than `isSecret`: it looks for each pattern's first plain text. */
export function mayBeSecretName(folded: string): boolean {
  const { starts, parts } = secretClues();
  return starts.test(folded) || parts.test(folded);
}

export function isRemoteRecord(folded: string): boolean {
  return remoteRecord.test(folded);
}

export function isRunByOthers(folded: string): boolean {
  return runByOthers.test(folded);
}

/** Such as `.claude`: an ordinary name, but some names in it are guarded. */
export function isParentOfGuarded(folded: string): boolean {
  return parentOfGuarded.test(folded);
}
