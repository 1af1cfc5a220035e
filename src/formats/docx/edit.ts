import { ToolError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import type { DocumentEditor } from '../format.js';
import { bookmarksBefore } from '../office/edit/bookmarks.js';
import { editOfficeText } from '../office/edit/edit.js';
import {
  mainRunProperties,
  protectedError,
  refusal,
  type MarkupWriter,
  type NewParagraph,
  type Segment,
} from '../office/edit/markup.js';
import type { XmlPatch } from '../office/edit/patch.js';
import { escapeXml, parseTree, type LocatedElement } from '../office/edit/tree.js';
import { isOn } from '../office/element.js';
import { groupNeighbours } from '../office/marks.js';
import type { OfficeFile } from '../office/office.js';
import { CHARACTERS } from './story.js';

const AUTHOR = 'Pegboard';
const UNTRACKED = 'Change it in a call of its own, with "trackChanges": false';
/** The properties that are one paragraph's or run's own history, or a section's, and so are not copied. */
const NOT_COPIED = /^(sectPr|pPrChange|rPrChange|numberingChange|ins|del|moveFrom|moveTo)$/;
/** The ends of bookmarks and editable ranges. They may stand between paragraphs, and outlive a removed one. */
const RANGE_END = /^(bookmark|perm)(Start|End)$/;

/** What would be lost or broken with its paragraph. */
const ANCHORED: [RegExp, string][] = [
  [/^sectPr$/, 'ends a section'],
  [/^(drawing|pict|object|oMath|contentPart|subDoc|sym)$/, 'holds a drawing, an equation or a symbol'],
  [/^(foot|end)noteRef/, 'holds the reference to a note'],
  [/^(comment|annotationRef)/, 'holds a comment'],
  [/^(fldChar|fldSimple|sdt)$/, 'holds a field or a content control'],
  [/^(del|move.*)$/, 'holds a tracked change'],
];

export const editText: DocumentEditor['editText'] = (file, format, edit) =>
  editOfficeText(file, format, edit, { prepare, textOf, lockOf, removalLockOf, canMove, isSetApart, createWriter });

async function prepare(file: OfficeFile, shown: string, trackChanges: boolean | undefined): Promise<boolean> {
  const settings = await file.related((await file.main()).relationships, 'settings');
  const { hash, hashValue } = settings?.child('writeProtection')?.attributes ?? {};
  if (hash ?? hashValue) throw protectedError(shown, 'write-protected with a password');
  const { edit = 'none', enforcement } = settings?.child('documentProtection')?.attributes ?? {};
  if (!isOn(enforcement) || edit === 'none') return trackChanges ?? settings?.flag('trackRevisions') ?? false;
  if (edit !== 'trackedChanges') throw protectedError(shown, 'protected against editing');
  if (trackChanges === false)
    throw new ToolError('denied', `${quote(shown)} allows only tracked changes.`, 'Set "trackChanges": true.');
  return true;
}

function textOf(node: LocatedElement): string | undefined {
  return node.name === 't' || node.name === 'delText' ? node.text : CHARACTERS.get(node.name);
}

function lockOf(node: LocatedElement, trackChanges: boolean): string | undefined {
  for (const outer of node.ancestors()) {
    const { name } = outer;
    const properties = outer.name === 'tr' ? outer.child('trPr') : name === 'tc' ? outer.child('tcPr') : undefined;
    if (name === 'del' || name === 'moveFrom' || properties?.child('del') || properties?.child('cellDel'))
      return 'is already deleted, by a tracked change';
    if (trackChanges && name === 'comment') return `is in a comment, where Word tracks no changes. ${UNTRACKED}`;
    if (trackChanges && !outer.prefix)
      return `is in XML without a namespace prefix, where changes cannot be tracked. ${UNTRACKED}`;
    const lock = name === 'sdt' ? controlLockOf(outer.child('sdtPr')) : undefined;
    if (lock) return lock;
  }
  return undefined;
}

function controlLockOf(properties: LocatedElement | undefined): string | undefined {
  const has = (...names: string[]): boolean => names.some((name) => properties?.child(name));
  if (has('dataBinding')) return 'is in a content control that Word fills from stored data';
  if (/contentLocked/i.test(properties?.value('lock') ?? '')) return 'is in a locked content control';
  if (has('dropDownList', 'date', 'checkbox')) return 'shows the value of a list, date or check box control';
  return properties?.flag('showingPlcHdr') ? "is a content control's placeholder" : undefined;
}

function removalLockOf(paragraph: LocatedElement): string | undefined {
  const inside = paragraph.allDescendants();
  const reason = ANCHORED.find(([names]) => inside.some(({ name }) => names.test(name)))?.[1];
  return reason && `is a paragraph that ${reason}`;
}

/** Not if it ends a section, holds a text box, or has only one end of a bookmark, a comment's range or a field. */
function canMove(paragraph: LocatedElement): boolean {
  const unpaired = new Set<string>();
  let openFields = 0;
  for (const { name, attributes } of paragraph.allDescendants()) {
    if (name === 'sectPr' || name === 'p') return false;
    const range = /^(.+)(Start|End)$/.exec(name)?.[1];
    if (range && !unpaired.delete(range + attributes.id)) unpaired.add(range + attributes.id);
    if (attributes.fldCharType === 'begin') openFields++;
    if (attributes.fldCharType === 'end' && --openFields < 0) return false;
  }
  return unpaired.size + openFields + bookmarksBefore(paragraph).length === 0;
}

function isSetApart(leaf: LocatedElement): boolean {
  return !!(leaf.closest('hyperlink') ?? leaf.parent!.child('rPr', 'vertAlign'));
}

function createWriter(patch: XmlPatch, trackChanges: boolean, parts: string[]): MarkupWriter {
  return new Writer(patch, trackChanges, parts);
}

/** A segment as XML. */
interface Fragment {
  kind: Segment['kind'];
  xml: string;
}

class Writer implements MarkupWriter {
  readonly #patch: XmlPatch;
  readonly #tracks: boolean;
  readonly #date = new Date().toISOString().replace(/\.\d+/, '');
  /** Tracked changes share their ids with bookmarks and comments. */
  #lastId = 0;

  constructor(patch: XmlPatch, tracks: boolean, parts: string[]) {
    this.#patch = patch;
    this.#tracks = tracks;
    for (const xml of tracks ? parts : []) {
      for (const [, id] of xml.matchAll(/:id=["'](\d{1,9})["']/g)) this.#lastId = Math.max(this.#lastId, Number(id));
    }
  }

  changeText(leaves: Map<LocatedElement, Segment[]>): void {
    const runs = new Set([...leaves.keys()].map((leaf) => leaf.parent!));
    const fragmentsOf = (node: LocatedElement): Fragment[] =>
      runs.has(node) ? this.#rewriteRun(node, leaves) : [{ kind: 'kept', xml: this.#patch.render(node) }];
    for (const run of runs) {
      const outer = run.parent!;
      if (this.#tracks && isInsertion(outer))
        this.#patch.replace(outer, () => this.#splitInsertion(outer, outer.children.flatMap(fragmentsOf)));
      else this.#patch.replace(run, () => xmlOf(fragmentsOf(run)));
    }
  }

  /** An insertion can hold a deletion, but must close around another insertion. */
  #splitInsertion(insertion: LocatedElement, fragments: Fragment[]): string {
    const groups = groupNeighbours(fragments, ({ kind }) => kind === 'inserted');
    const wrapped = groups.map((group, index) => {
      if (group[0]!.kind === 'inserted') return xmlOf(group);
      return `${index === 0 ? insertion.openTag : this.#withNewIds(insertion.openTag)}${xmlOf(group)}</${insertion.tag}>`;
    });
    return wrapped.join('');
  }

  #withNewIds(xml: string): string {
    return xml.replace(/(?<=:id=["'])\d+/g, () => String(++this.#lastId));
  }

  addText(paragraph: LocatedElement, side: 'start' | 'end', text: string): void {
    const properties = paragraph.child('pPr');
    const format = paragraph.child('r') ? mainRunProperties(paragraph) : properties?.child('rPr');
    const run = this.#newRun(paragraph.prefix, format, text);
    if (side === 'start' && properties) this.#patch.insert(properties, 'after', run);
    else this.#patch.insert(paragraph, side, run);
  }

  addParagraphs(anchor: LocatedElement, side: 'before' | 'after', paragraphs: NewParagraph[]): void {
    const w = anchor.prefix;
    if (side === 'after' && anchor.child('pPr', 'sectPr'))
      throw refusal(paragraphs[0]!.text, 'would follow a section break, and so stand in the next section');
    // Rejecting an inserted paragraph joins it to the next. With none to follow, the end of the one before is the new one.
    const isLast = side === 'after' && !isFollowed(anchor) && !anchor.child('pPr', 'rPr', 'ins');
    const shifts = this.#tracks && isLast && paragraphs.at(-1)!.model === anchor && !paragraphs.at(-1)!.deeper;
    if (shifts) this.#markEnd(anchor, 'ins');
    for (const [index, { text, model, deeper }] of paragraphs.entries()) {
      const own = (deeper ? demoted(model!, deeper, text) : model?.child('pPr'))?.children ?? [];
      const copy = (nodes: LocatedElement[]): string =>
        nodes.map((node) => (NOT_COPIED.test(node.name) ? '' : node.without(NOT_COPIED))).join('');
      const isNewEnd = this.#tracks && !(shifts && index === paragraphs.length - 1);
      const end =
        (isNewEnd ? this.#trackedChange(w, 'ins') : '') + copy(own.find(({ name }) => name === 'rPr')?.children ?? []);
      const properties = copy(own.filter(({ name }) => name !== 'rPr')) + element(w, 'rPr', end);
      const run = this.#newRun(w, mainRunProperties(model), text);
      this.#patch.insert(anchor, side, element(w, 'p', element(w, 'pPr', properties) + run));
    }
  }

  removeParagraph(paragraph: LocatedElement): void {
    if (this.#tracks) return this.#markEnd(paragraph, 'del');
    const kept = paragraph.allDescendants().filter(({ name }) => RANGE_END.test(name));
    this.#patch.replace(paragraph, () => xmlOf(kept));
  }

  /** Tracks the insertion or deletion of a paragraph's end. The schema fixes the order of the properties. */
  #markEnd(paragraph: LocatedElement, kind: 'ins' | 'del'): void {
    const w = paragraph.prefix;
    const change = this.#trackedChange(w, kind);
    const properties = paragraph.child('pPr');
    const end = properties?.child('rPr');
    const inserted = end?.child('ins');
    const later = properties?.child('sectPr') ?? properties?.child('pPrChange');
    if (inserted) this.#patch.insert(inserted, 'after', change);
    else if (end) this.#patch.insert(end, 'start', change);
    else if (later) this.#patch.insert(later, 'before', element(w, 'rPr', change));
    else if (properties) this.#patch.insert(properties, 'end', element(w, 'rPr', change));
    else this.#patch.prepend(paragraph, element(w, 'pPr', element(w, 'rPr', change)));
  }

  #rewriteRun(run: LocatedElement, leaves: Map<LocatedElement, Segment[]>): Fragment[] {
    const w = run.prefix;
    const properties = run.child('rPr');
    const contents = run.children.flatMap((child): Fragment[] => {
      if (child === properties) return [];
      const segments = leaves.get(child);
      if (!segments) return [{ kind: 'kept', xml: this.#patch.render(child) }];
      const fragments = segments.flatMap(({ kind, text }, index): Fragment[] => {
        if (kind === 'inserted') return [{ kind, xml: typedXml(w, text) }];
        if (kind === 'deleted' && !this.#tracks) return [];
        if (child.name !== 't') return [{ kind, xml: child.xml }];
        if (kind === 'deleted') return [{ kind, xml: textXml(w, text, 'delText') }];
        return [{ kind, xml: keptXml(child, text, index === 0, index === segments.length - 1) }];
      });
      if (this.#tracks || fragments.length === 0) return fragments;
      return [{ kind: 'kept', xml: joinTexts(w, xmlOf(fragments)) }];
    });
    return groupNeighbours(contents, ({ kind }) => kind).map((group, index) => {
      const { kind } = group[0]!;
      const format = (kind === 'inserted' ? properties?.without(NOT_COPIED) : properties?.xml) ?? '';
      const xml = `${run.openTag}${index === 0 ? format : this.#withNewIds(format)}${xmlOf(group)}</${run.tag}>`;
      return { kind, xml: kind === 'kept' ? xml : this.#trackedChange(w, kind === 'inserted' ? 'ins' : 'del', xml) };
    });
  }

  #newRun(w: string, properties: LocatedElement | undefined, text: string): string {
    const run = element(w, 'r', (properties?.without(NOT_COPIED) ?? '') + typedXml(w, text));
    return this.#tracks && run ? this.#trackedChange(w, 'ins', run) : run;
  }

  #trackedChange(w: string, kind: 'ins' | 'del', content = ''): string {
    const tag = `${w}${kind} ${w}id="${++this.#lastId}" ${w}author="${AUTHOR}" ${w}date="${this.#date}"`;
    return content ? `<${tag}>${content}</${w}${kind}>` : `<${tag}/>`;
  }
}

/** A paragraph's properties, some list levels down. An indent of its own would hide the level's. */
function demoted(paragraph: LocatedElement, levels: number, text: string): LocatedElement {
  const properties = paragraph.child('pPr');
  const level = properties?.child('numPr', 'ilvl');
  if (!properties || !level)
    throw refusal(text, 'would be a subitem, and the list has no style for one nearby to copy');
  const lowered = level.with({ [`${level.prefix}val`]: String(Number(level.attributes.val) + levels) });
  const indent = properties.child('ind')?.replacedBy('') ?? [];
  return parseTree(properties.with({}, properties.contentWith([level.replacedBy(lowered)].concat(indent))));
}

function xmlOf(fragments: { xml: string }[]): string {
  return fragments.map(({ xml }) => xml).join('');
}

function isInsertion({ name }: LocatedElement): boolean {
  return name === 'ins' || name === 'moveTo';
}

function isFollowed(paragraph: LocatedElement): boolean {
  for (const { name } of paragraph.siblings(1)) if (!RANGE_END.test(name)) return name === 'p';
  return false;
}

/** Nothing, if it would be empty. `w` is the namespace's prefix. */
function element(w: string, name: string, content: string): string {
  return content && `<${w}${name}>${content}</${w}${name}>`;
}

function textXml(w: string, text: string, name: 't' | 'delText'): string {
  return `<${w}${name} xml:space="preserve">${escapeXml(text)}</${w}${name}>`;
}

/** Without `xml:space`, Word ignores the blanks at the ends of a text element, and it must go on ignoring them. */
function keptXml(leaf: LocatedElement, text: string, isFirst: boolean, isLast: boolean): string {
  const w = leaf.prefix;
  const isPreserved = [leaf, ...leaf.ancestors()].some(({ openTag }) => /xml:space=["']preserve/.test(openTag));
  const lead = isFirst && !isPreserved ? /^[ \t\r\n]*/.exec(text)![0] : '';
  let end = text.length;
  while (isLast && !isPreserved && end > lead.length && ' \t\r\n'.includes(text[end - 1]!)) end--;
  const core = text.slice(lead.length, end);
  return element(w, 't', lead) + (core && textXml(w, core, 't')) + element(w, 't', text.slice(end));
}

/** Merges adjacent text elements that `textXml` wrote. */
function joinTexts(w: string, xml: string): string {
  const open = `<${w}t xml:space="preserve">`;
  return xml.replace(new RegExp(`(?:${open}[^<]*</${w}t>)+`, 'g'), (all) => all.replaceAll(`</${w}t>${open}`, ''));
}

/** Tabs and line breaks are elements of their own. */
function typedXml(w: string, text: string): string {
  return text.replace(/[^\t\n]+|[\t\n]/g, (piece) =>
    piece === '\t' ? `<${w}tab/>` : piece === '\n' ? `<${w}br/>` : textXml(w, piece, 't'),
  );
}
