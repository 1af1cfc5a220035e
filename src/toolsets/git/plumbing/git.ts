import { ToolError } from '../../../core/errors.js';
import type { Environment, Host } from '../../../core/host.js';
import { clipBytes } from '../../../core/text.js';
import { minimalEnv } from '../../../system/process/programs.js';
import { runProcess, type ProcessOptions, type ProcessResult } from '../../../system/process/run.js';
import { recordSplitter, type ByteString } from './bytes.js';

/** Variables for the user's config, identity, signing and credentials. Never `GIT_DIR` or others that redirect git. */
const INHERITED_ENV =
  /^(GIT_(AUTHOR_\w+|COMMITTER_\w+|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)|SSH\w*|SSL_\w+|EXEC_PATH)|EMAIL|SSH_AUTH_SOCK|GNUPGHOME|(WAYLAND_)?DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|GCM_\w+|GH_(TOKEN|CONFIG_DIR)|GITHUB_TOKEN|SSL_CERT_\w+|(HTTPS?|ALL|NO)_PROXY)$/i;

const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
};

/** A partial clone fetches what it lacks even for a diff, with whatever program its config names. */
const NO_FETCHING = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' };

const baseEnv = (host: Host): Environment => ({
  ...minimalEnv(host.env, INHERITED_ENV),
  ...NO_PROMPTS,
  ...NO_FETCHING,
  GIT_OPTIONAL_LOCKS: '0',
});

/** With any other value, git would run inside each submodule, under that submodule's untrusted config. */
export const SUBMODULE_COMMITS_ONLY = '--ignore-submodules=dirty';

/** A plumbing diff command (`diff-index` or `diff-tree`), followed by its arguments. */
export type DiffCommand = [string, ...string[]];

interface GitOptions extends Pick<ProcessOptions, 'signal' | 'env' | 'finishSeconds'> {
  cwd: string;
  /** Config values that take precedence over every config file. */
  overrides?: Record<string, string>;
}

/** Runs the installed git with a fixed folder, environment and config overrides. */
export class Git {
  readonly #host: Host;
  readonly #options: GitOptions;

  constructor(host: Host, options: GitOptions) {
    this.#host = host;
    this.#options = options;
  }

  with(changes: Partial<GitOptions>): Git {
    const { env, overrides } = this.#options;
    return new Git(this.#host, {
      ...this.#options,
      ...changes,
      env: { ...env, ...changes.env },
      overrides: { ...overrides, ...changes.overrides },
    });
  }

  /** Runs git, and resolves even if the exit code is not zero. */
  attempt(args: string[], more: Pick<ProcessOptions, 'stdin' | 'onOutput' | 'onStart'> = {}): Promise<ProcessResult> {
    const { cwd, signal, finishSeconds, overrides = {} } = this.#options;
    const env = { ...baseEnv(this.#host), ...this.#options.env };
    // Unlike -c, these variables can set a key with "=" in it, such as that of a filter named so.
    let count = Number(env.GIT_CONFIG_COUNT ?? 0);
    for (const [key, value] of Object.entries(overrides)) {
      env[`GIT_CONFIG_KEY_${count}`] = key;
      env[`GIT_CONFIG_VALUE_${count++}`] = value;
    }
    env.GIT_CONFIG_COUNT = String(count);
    return runProcess(this.#host, { program: 'git', args, cwd, env, signal, finishSeconds, ...more });
  }

  /** Runs git, and returns its stdout without the final line break. */
  async text(args: string[], stdin?: ProcessOptions['stdin']): Promise<string> {
    return checkExit(await this.attempt(args, { stdin }))
      .stdout.toString()
      .replace(/\n$/, '');
  }

  /** Runs git and streams its stdout as records, so that output of any size costs little memory. */
  async forEachRecord(
    args: string[],
    end: '\n' | '\0',
    onRecord: (record: ByteString) => 'stop' | void,
    stdin?: ProcessOptions['stdin'],
  ): Promise<void> {
    checkExit(await this.attempt(args, { stdin, onOutput: recordSplitter(end, onRecord) }));
  }
}

export function checkExit(finished: ProcessResult): ProcessResult {
  if (finished.code === 0 || finished.stopped) return finished;
  throw new ToolError('failed', `git failed: ${stderrSummary(finished)}`);
}

/** The last lines of git's stderr, without hints or the credentials in any URL. */
export function stderrSummary({ stderr, code, killedBy }: ProcessResult): string {
  const lines = withoutCredentials(stderr.subarray(-100_000).toString()).split('\n').slice(-100);
  const kept = lines.filter((line) => line.trim() && !line.startsWith('hint:')).slice(-30);
  return kept.map((line) => clipBytes(line.trimEnd(), 500)).join('\n') || `it ended with ${killedBy ?? code}.`;
}

function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/)\S{0,2000}@/g, '$1').replace(/(:\/\/[^\s?]{0,2000}\?)[^\s']+/g, '$1…');
}
