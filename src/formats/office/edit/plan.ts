import type { ToolError } from '../../../core/errors.js';
import { groupNeighbours } from '../marks.js';
import type { LocatedText, LocatedParagraph, Origin } from './located-text.js';
import { refusal, type Markup, type MarkupWriter, type NewParagraph, type Segment } from './markup.js';
import type { XmlPatch } from './patch.js';
import type { LocatedElement } from './tree.js';

/** A new paragraph, or one that moves. */
type Neighbour = NewParagraph | LocatedParagraph;

/** The changes to one paragraph. Offsets are into its text. */
class ParagraphPlan {
  readonly deleted = new Set<number>();
  /** Text that goes beside a character, and takes its formatting. */
  readonly inserted = { before: new Map<number, string>(), after: new Map<number, string>() };
  /** Text that goes outside all runs. */
  readonly edges = { start: '', end: '' };
  readonly neighbours = { before: [] as Neighbour[], after: [] as Neighbour[] };
  isRemoved = false;
  isMoved = false;
}

/** What an edit does to each paragraph. It refuses, as they are added, the changes that are not safe. */
export class Plan {
  /** Lines that depend on computed marks, such as list numbers. Each has the error to throw if the result lacks it. */
  readonly expectations: { line: string; error: ToolError }[] = [];
  /** What the result should say beside the diff. */
  readonly notes = new Set<string>();
  readonly #paragraphs = new Map<LocatedParagraph, ParagraphPlan>();
  readonly #locks = new Map<LocatedElement, string | undefined>();

  constructor(
    readonly document: LocatedText,
    readonly markup: Markup,
    readonly trackChanges: boolean,
  ) {}

  lockOf({ leaf, lock }: Pick<Origin, 'leaf' | 'lock'>): string | undefined {
    if (!this.#locks.has(leaf)) this.#locks.set(leaf, this.markup.lockOf(leaf, this.trackChanges));
    return this.#locks.get(leaf) ?? lock;
  }

  delete(origin: Origin): void {
    this.#unlocked(origin).deleted.add(origin.offset);
  }

  isDeleted({ paragraph, offset }: Origin): boolean {
    return this.#of(paragraph).deleted.has(offset);
  }

  insert(origin: Origin, side: 'before' | 'after', text: string): void {
    const texts = this.#unlocked(origin).inserted[side];
    texts.set(origin.offset, (texts.get(origin.offset) ?? '') + text);
  }

  addText(paragraph: LocatedParagraph, side: 'start' | 'end', text: string): void {
    this.#unlocked({ paragraph, leaf: paragraph.node }).edges[side] += text;
  }

  addParagraph(anchor: LocatedParagraph, side: 'before' | 'after', added: NewParagraph): void {
    this.#unlocked({ paragraph: anchor, leaf: anchor.node }).neighbours[side].push(added);
  }

  moveParagraph(paragraph: LocatedParagraph, anchor: LocatedParagraph, side: 'before' | 'after'): void {
    this.#unlocked({ paragraph: anchor, leaf: anchor.node }).neighbours[side].push(paragraph);
    this.#of(paragraph).isMoved = true;
  }

  /** The paragraphs that lose over half of their text. */
  mostlyDeleted(): LocatedParagraph[] {
    return [...this.#paragraphs].flatMap(([one, { deleted }]) => (deleted.size > one.text.length / 2 ? one : []));
  }

  /** Removes a paragraph if none of its text is left. */
  removeIfEmpty(paragraph: LocatedParagraph): void {
    const plan = this.#of(paragraph);
    const { deleted, inserted } = plan;
    if (inserted.before.size + inserted.after.size > 0) return;
    if (paragraph.text.split('').some((unit, offset) => unit.trim() && !deleted.has(offset))) return;
    const lock = this.markup.removalLockOf(paragraph.node);
    if (lock) throw refusal(paragraph.text, lock, 'Its words can be changed, but the paragraph must stay.');
    for (let offset = 0; offset < paragraph.text.length; offset++) deleted.add(offset);
    plan.isRemoved = true;
  }

  write(writer: MarkupWriter, patch: XmlPatch): void {
    const all = [...this.#paragraphs].flatMap(([shown, plan]) =>
      this.document.withCopies(shown).map((paragraph, copy) => ({ shown, paragraph, copy, plan })),
    );
    // The XML of each copy of a paragraph that moves, with its new words.
    const moved = new Map<Neighbour, string[]>();
    for (const { shown, paragraph, plan } of all) {
      const { node } = paragraph;
      writer.changeText(segmentsOf(paragraph, plan));
      for (const side of ['start', 'end'] as const) if (plan.edges[side]) writer.addText(node, side, plan.edges[side]);
      if (plan.isMoved) moved.set(shown, [...(moved.get(shown) ?? []), patch.render(node)]);
    }
    const removed = new Set<LocatedElement>();
    for (const { paragraph, copy, plan } of all) {
      const { node } = paragraph;
      for (const side of ['before', 'after'] as const) {
        for (const group of groupNeighbours(plan.neighbours[side], (one) => moved.has(one))) {
          if (!moved.has(group[0]!)) writer.addParagraphs(node, side, group);
          else patch.insert(node, side, group.map((one) => moved.get(one)![copy]).join(''));
        }
      }
      if (!plan.isRemoved && !plan.isMoved) continue;
      const canGo = plan.neighbours.before.length + plan.neighbours.after.length > 0 || hasNeighbour(node, removed);
      if (plan.isMoved) patch.replace(node, () => (canGo ? '' : `<${node.tag}/>`));
      else if (canGo) writer.removeParagraph(node);
      if (canGo) removed.add(node);
    }
  }

  #of(paragraph: LocatedParagraph): ParagraphPlan {
    if (!this.#paragraphs.has(paragraph)) this.#paragraphs.set(paragraph, new ParagraphPlan());
    return this.#paragraphs.get(paragraph)!;
  }

  #unlocked(origin: Omit<Origin, 'offset'>): ParagraphPlan {
    const { paragraph, leaf } = origin;
    const lock = this.lockOf(origin);
    const range = paragraph.leaves.get(leaf);
    if (lock) throw refusal(paragraph.text.slice(range?.from, range?.to), lock);
    return this.#of(paragraph);
  }
}

/** A paragraph with no other beside it stays, empty: a cell or a shape needs one, and two tables would merge. */
function hasNeighbour(paragraph: LocatedElement, removed: Set<LocatedElement>): boolean {
  return ([1, -1] as const).some((step) => {
    for (const sibling of paragraph.siblings(step)) {
      if (!removed.has(sibling) && !sibling.name.startsWith('bookmark')) return sibling.name === 'p';
    }
    return false;
  });
}

/** The segments of each text element that changes. */
function segmentsOf(
  { text, leaves }: LocatedParagraph,
  { deleted, inserted }: ParagraphPlan,
): Map<LocatedElement, Segment[]> {
  const changed = new Map<LocatedElement, Segment[]>();
  for (const [leaf, { from, to }] of leaves) {
    const segments: Segment[] = [];
    const add = (kind: Segment['kind'], more: string | undefined): void => {
      if (!more) return;
      if (segments.at(-1)?.kind === kind) segments.at(-1)!.text += more;
      else segments.push({ kind, text: more });
    };
    for (let offset = from; offset < to; offset++) {
      add('inserted', inserted.before.get(offset));
      add(deleted.has(offset) ? 'deleted' : 'kept', text[offset]);
      add('inserted', inserted.after.get(offset));
    }
    if (segments.some(({ kind }) => kind !== 'kept')) changed.set(leaf, segments);
  }
  return changed;
}
