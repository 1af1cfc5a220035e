import fc from 'fast-check';

/** One or more of each kind of name that is hidden by default. */
export const SECRET_PATHS =
  `.env .env.local prod.env .envrc .dev.vars secrets.yaml .secrets.json .ssh/config .gnupg/a.txt
  id_rsa id_ed25519 ssh_host_rsa_key server.key site.pem cert.p12 vault.kdbx .aws/credentials .kube/config kubeconfig
  terraform.tfstate credentials.json client_secret_1.json service-account.json app-firebase-adminsdk-1.json
  .config/gcloud/a.json .docker/config.json .npmrc .netrc .pgpass .git-credentials .cargo/credentials .m2/settings.xml
  .gitconfig .config/git/config .hg/hgrc .bash_history .mcp.json .claude/settings.json .codex/config.toml
  cline_mcp_settings.json`.split(/\s+/);

const beforeExtension = (mark) => (name) => name.replace(/(?<=.)(\.[^.]*)?$/, `${mark}$1`);
const RENAMINGS = [
  ...[
    '~',
    '.~2~',
    '.bak',
    '.BAK',
    '.old',
    '.orig',
    '.save.1',
    '.2024-01-31',
    '.1700000000.backup',
    '.bak.prod',
    '_backup',
    ' copy',
  ].map((mark) => (name) => name + mark),
  ...[' copy', ' copy 2', ' - Copy', ' (1)', '.old', '-2'].map(beforeExtension),
  (name) => `#${name}#`,
  (name) => `.${name}.swp`,
  (name) => `_${name}.swp`,
  (name) => `${name.replace(/^\.?/, '.')}.swo`,
  (name) => `.${name}.un~`,
  (name) => `Copy of ${name}`,
];

/** One of the paths, with its file renamed as a copy, and now and then its folder too. */
export function copyOf(paths) {
  const folderMarks = fc.constantFrom('', '', '.bak', ' copy', ' (1)');
  return fc
    .tuple(fc.constantFrom(...paths), fc.constantFrom(...RENAMINGS), folderMarks)
    .map(([name, rename, mark]) => name.replace(/[^/]+$/, rename).replace('/', `${mark}/`));
}
