// Without --git-hooks, a repository's hooks, filters and helper programs never run. These guards refuse a commit or
// push that needs one, so that none is skipped silently.
import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { attempt, ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import { findProgram } from '../../../system/process/programs.js';
import { toBuffer, type ByteString } from '../plumbing/bytes.js';
import type { GitConfig } from '../plumbing/config.js';
import type { Repository } from './repository.js';

export const HOOKS = {
  commit: [
    'pre-commit',
    'prepare-commit-msg',
    'commit-msg',
    'post-commit',
    'post-index-change',
    'reference-transaction',
  ],
  push: ['pre-push', 'reference-transaction'],
  receive: ['pre-receive', 'update', 'proc-receive', 'post-receive', 'post-update', 'reference-transaction'],
};

/** Config keys that name a program, or that decide who receives the user's credentials. */
export const UNTRUSTED_CONFIG = {
  signing: /^gpg\.(.+\.)?(program|defaultkeycommand)$/,
  anyRemote: /^remote\..*\.(receivepack|uploadpack|vcs)$/s,
  ssh: /^core\.sshcommand$/,
  git: /^core\.gitproxy$/,
  http: /^(credential\.(.*\.)?helper|http\.(.*\.)?(proxy|sslverify|sslcainfo|sslcapath|curloptresolve|cookiefile)|remote\..*\.proxy)$/s,
};

export function programRefusal(reason: string): ToolError {
  const hint = 'The user can run git themselves, or start Pegboard with --git-hooks if they trust the repository.';
  return new ToolError('denied', `Nothing was done: ${reason}.`, hint);
}

export function refuseHooks(
  events: string[],
  { hooksFolder, config }: Pick<Repository, 'hooksFolder' | 'config'>,
  owner = 'the repository',
): void {
  const configured = config.matching(/^hook\..*\.event$/s).map(({ value }) => value);
  const folder = attempt(() => realpathSync.native(hooksFolder)) ?? hooksFolder;
  const found = events.filter((event) => configured.includes(event) || isHook(path.join(folder, event)));
  if (found.length > 0) throw programRefusal(`${owner} has a hook that would be skipped (${found.join(', ')})`);
}

/** Git for Windows runs a hook script whatever its file extension. */
function isHook(file: string): boolean {
  return findProgram(file, {}) !== undefined || (process.platform === 'win32' && existsSync(file));
}

/**
 * Refuses matching keys in the repository's own config. A subsection that is a URL may hold a password, so it is
 * masked.
 */
export function refuseLocalConfig(pattern: RegExp, config: GitConfig): void {
  const found = config.matching(pattern).find(({ local, value }) => local && value !== '');
  if (!found) return;
  const key = found.key.replace(/\..*[:@].*\./s, '.<url>.');
  throw programRefusal(`the repository's own config sets ${key}, which only the user's global config may`);
}

export async function refuseFilters(names: Promise<ByteString[]>, { git, view }: Repository): Promise<void> {
  const fields: ByteString[] = [];
  // If `names` rejects, the caller reports that error.
  const input = names.then(
    (all) => toBuffer(all.join('\0')),
    () => '',
  );
  await git.forEachRecord(['check-attr', '--stdin', '-z', 'filter'], '\0', (field) => void fields.push(field), input);
  const at = fields.findIndex((field, index) => index % 3 === 2 && !/^(unspecified|unset|set)$/.test(field));
  if (at !== -1)
    throw programRefusal(`${quote(view.displayPath(fields[at - 2]!))} needs the filter ${quote(fields[at])}`);
}
