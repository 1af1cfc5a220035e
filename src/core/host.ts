import type { Workspace } from '../workspace/workspace.js';
import type { Log } from './log.js';

export interface Settings {
  /** As given, in the arguments or `BASE_DIR`. */
  folders: string[];
  toolsets: string[];
  toolFolders: string[];
  /** Name to URL, with any `${NAME}` still unexpanded. */
  databases: Map<string, string>;
  readOnly: boolean;
  allow: string[];
  deny: string[];
  gitHooks: boolean;
  logFile: string | undefined;
  maxResultBytes: number;
}

export type Environment = Readonly<Record<string, string | undefined>>;

/** What toolsets and bindings get from the process that they run in. */
export class Host {
  readonly settings: Settings;
  readonly env: Environment;
  readonly log: Log;
  readonly workspace: Workspace;
  readonly #services = new Map<unknown, unknown>();
  readonly #closers: (() => unknown)[] = [];

  constructor(settings: Settings, env: Environment, log: Log, createWorkspace: (host: Host) => Workspace) {
    this.settings = settings;
    this.env = env;
    this.log = log;
    this.workspace = createWorkspace(this);
  }

  /** The one instance that `create` makes, shared by all who ask. Whoever asks imports it, so start-up does not. */
  service<T>(create: (host: Host) => T): T {
    if (!this.#services.has(create)) this.#services.set(create, create(this));
    return this.#services.get(create) as T;
  }

  /** `close` runs before the process ends, on a signal too. */
  onClose(close: () => unknown): void {
    this.#closers.push(close);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#closers.splice(0).map((close) => Promise.resolve().then(close)));
    this.log.flush();
  }
}
