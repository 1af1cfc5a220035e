import { applySplices, type Splice, type LocatedElement } from '../../office/edit/tree.js';

/** The splices to make in each part of a package. */
export class PartEdits {
  readonly #parts = new Map<string, { source: string; splices: Splice[] }>();
  readonly #removed = new Set<string>();

  /** Replaces an element of the part's tree. */
  replace(part: string, element: LocatedElement, text: string): void {
    if (!this.#parts.has(part)) this.#parts.set(part, { source: element.source, splices: [] });
    this.#parts.get(part)!.splices.push(element.replacedBy(text));
  }

  remove(part: string): void {
    this.#removed.add(part);
  }

  toChanges(): Map<string, Uint8Array | null> {
    const changes = new Map<string, Uint8Array | null>();
    for (const [part, { source, splices }] of this.#parts) {
      const xml = applySplices(source, splices).replace(/^(<\?xml[^>]*encoding=.)UTF-16\w*/i, '$1UTF-8');
      changes.set(part, Buffer.from(xml));
    }
    for (const part of this.#removed) changes.set(part, null);
    return changes;
  }
}
