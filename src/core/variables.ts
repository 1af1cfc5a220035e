import { ToolError } from './errors.js';
import { createRedact, type Redact } from './redact.js';

/** `$${`, which stands for `${`, or else `${NAME}` or `${NAME:-fallback}`. */
export const VARIABLE = /\$\$\{(?!\{)|\$\{(?<variable>[A-Za-z_]\w*)(?::-(?<fallback>[^}]*))?\}/g;

/** Expands `${NAME}` for one tool or connection, and remembers the values so that it can hide them again. */
export class Variables {
  readonly #env: Readonly<Record<string, string | undefined>>;
  readonly #secrets = new Map<string, string>();
  #redact: Redact | undefined;

  constructor(env: Readonly<Record<string, string | undefined>>) {
    this.#env = env;
  }

  /** `encode` fits each value to its place, such as a password to a URL. */
  expand(text: string, encode = (value: string): string => value): string {
    return text.replace(VARIABLE, (_, name?: string, fallback?: string) =>
      name === undefined ? '${' : encode(this.value(name, fallback)),
    );
  }

  /** An empty variable counts as unset. */
  value(name: string, fallback?: string): string {
    const value = this.#env[name];
    if (typeof value === 'string' && value !== '') return this.hide(value, `\${${name}}`);
    if (fallback !== undefined) return fallback;
    throw new ToolError(
      'unavailable',
      `The environment variable ${name} is not set.`,
      `Set it where Pegboard starts, such as under "env" in the client's settings.`,
    );
  }

  /** Also hides a secret that was made from others, such as a header in base64. Returns it. */
  hide(secret: string, label: string): string {
    if (!this.#secrets.has(secret)) {
      this.#secrets.set(secret, label);
      this.#redact = undefined;
    }
    return secret;
  }

  /** Turns every value expanded so far back into `${NAME}`. */
  readonly redact: Redact = (text) => (this.#redact ??= createRedact(this.#secrets))(text);
}
