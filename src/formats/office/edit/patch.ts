import type { LocatedElement } from './tree.js';

type Side = 'before' | 'after' | 'start' | 'end';
type NodeChange = Partial<Record<Side, string>> & { replacement?: () => string };

/** Changes to XML. Whatever they do not name is copied from the source as it is written there. */
export class XmlPatch {
  /** Has an entry for each ancestor of a changed node too. */
  readonly #changes = new Map<LocatedElement, NodeChange>();

  /** `replacement` is called last, so that it can `render` children that have changes of their own. */
  replace(node: LocatedElement, replacement: () => string): void {
    this.#changeOf(node).replacement = replacement;
  }

  /** `start` and `end` are inside the element. */
  insert(node: LocatedElement, side: Side, xml: string): void {
    const change = this.#changeOf(node);
    change[side] = (change[side] ?? '') + xml;
  }

  /** Inside the element, and before all else that is put there. */
  prepend(node: LocatedElement, xml: string): void {
    const change = this.#changeOf(node);
    change.start = xml + (change.start ?? '');
  }

  render(node: LocatedElement): string {
    const change = this.#changes.get(node);
    if (!change) return node.xml;
    const { before = '', after = '', start = '', end = '', replacement } = change;
    if (replacement) return before + replacement() + after;
    const content = start + node.contentWith(node.children.map((one) => one.replacedBy(this.render(one)))) + end;
    const staysEmpty = !content && node.end === node.contentStart;
    return before + (staysEmpty ? node.xml : `${node.openTag}${content}</${node.tag}>`) + after;
  }

  /** The whole part, if anything in it has changed. */
  renderPart(root: LocatedElement): string | undefined {
    if (!this.#changes.has(root)) return undefined;
    return root.source.slice(0, root.start) + this.render(root) + root.source.slice(root.end);
  }

  #changeOf(node: LocatedElement): NodeChange {
    for (let at: LocatedElement | undefined = node; at && !this.#changes.has(at); at = at.parent)
      this.#changes.set(at, {});
    return this.#changes.get(node)!;
  }
}
