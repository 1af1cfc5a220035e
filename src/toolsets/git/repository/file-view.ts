import path from 'node:path';
import { count } from '../../../core/text.js';
import { isInside } from '../../../workspace/paths.js';
import type { Workspace } from '../../../workspace/workspace.js';
import { readable, toText, type Bytes } from '../plumbing/bytes.js';

/** A repository's files as one call may see them. Git names a file from the root, with forward slashes. */
export class View {
  readonly #root: string;
  /** Ends in a separator. */
  readonly #firstFolder: string;
  readonly #workspace: Workspace;
  readonly #withheld = new Set<Bytes>();

  constructor(root: string, firstFolder: string, workspace: Workspace) {
    this.#root = root;
    this.#firstFolder = path.join(firstFolder, path.sep);
    this.#workspace = workspace;
  }

  /** Goes by the name alone: what a link there leads to today says nothing of what git holds under it. */
  allows(real: string): boolean {
    return this.#workspace.contains(real) && !this.#workspace.isHidden(real);
  }

  shows(name: Bytes): boolean {
    return this.allows(this.realOf(name));
  }

  withhold(name: Bytes): void {
    this.#withheld.add(name);
  }

  /** A line that owns up to what was withheld, if anything was. */
  get withheldNote(): string[] {
    return this.#withheld.size > 0 ? [`[Left out: ${count(this.#withheld.size, 'hidden file')}.]`] : [];
  }

  realOf(name: Bytes): string {
    return path.join(this.#root, toText(name));
  }

  /** The path that any tool takes for the file: from the first folder if it is there, else absolute. */
  shown(name: Bytes): string {
    const real = path.join(this.#root, readable(name));
    // Both are normalized already, and path.relative is slow over thousands of files.
    const usable = isInside(this.#firstFolder, real) ? real.slice(this.#firstFolder.length) || '.' : real;
    const slashed = usable.replaceAll(path.sep, '/').replace(/\/?$/, name.endsWith('/') ? '/' : '');
    return /\p{Cc}/u.test(slashed) ? JSON.stringify(slashed) : slashed;
  }

  nameOf(real: string): string {
    return path.relative(this.#root, real).replaceAll(path.sep, '/');
  }

  /** The last arguments of a command that is about these paths alone. No character in them is a pattern. */
  pathspecs(...reals: string[]): string[] {
    return ['--', ...(reals.includes(this.#root) ? [] : reals.map((real) => `:(literal)${this.nameOf(real)}`))];
  }
}
