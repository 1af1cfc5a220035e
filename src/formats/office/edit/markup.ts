import { ToolError } from '../../../core/errors.js';
import { quote } from '../../../core/text.js';
import type { OfficeFile } from '../office.js';
import type { XmlPatch } from './patch.js';
import type { LocatedElement } from './tree.js';

const MAX_QUOTED_LENGTH = 60;

/** A stretch of a text element after an edit. */
export interface Segment {
  kind: 'kept' | 'deleted' | 'inserted';
  text: string;
}

export interface NewParagraph {
  text: string;
  /** The paragraph whose formatting it takes. */
  model?: LocatedElement;
  /** How many list levels below the model it stands. */
  deeper?: number;
}

/** What an edit needs to know of a format's XML. */
export interface Markup {
  /** Whether the edit is to be tracked. Throws if the file's author has protected it from such an edit. */
  prepare(file: OfficeFile, shown: string, trackChanges: boolean | undefined): Promise<boolean>;
  /** The text of an element that holds some, such as `t` or `br`. */
  textOf(node: LocatedElement): string | undefined;
  /** Why a text element or a paragraph cannot be changed, as a predicate: `is deleted text`. */
  lockOf(node: LocatedElement, trackChanges: boolean): string | undefined;
  /** Why a paragraph cannot be removed, in the same form. */
  removalLockOf(paragraph: LocatedElement): string | undefined;
  /** Whether a paragraph's XML can stand elsewhere among its siblings as it is. */
  canMove(paragraph: LocatedElement): boolean;
  /** Whether a text element is a link or is raised or lowered, which words that are added beside it should not be. */
  isSetApart(leaf: LocatedElement): boolean;
  /** `parts` has the XML of all parts with text. */
  createWriter(patch: XmlPatch, trackChanges: boolean, parts: string[]): MarkupWriter;
}

export interface MarkupWriter {
  /** Rewrites text elements of one paragraph. */
  changeText(leaves: Map<LocatedElement, Segment[]>): void;
  /** Adds a run with the paragraph's main formatting. */
  addText(paragraph: LocatedElement, side: 'start' | 'end', text: string): void;
  addParagraphs(anchor: LocatedElement, side: 'before' | 'after', paragraphs: NewParagraph[]): void;
  /** Its text has been deleted already. */
  removeParagraph(paragraph: LocatedElement): void;
}

/** `predicate` goes on from the quoted text: `is a list number`. */
export function refusal(text: string, predicate: string, hint?: string): ToolError {
  return new ToolError('unsupported', `Nothing was changed: ${startOf(text)} ${predicate}.`, hint);
}

/** The start of a text, in quotes. */
export function startOf(text: string): string {
  const start = text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH).toWellFormed()}…` : text;
  return quote(start.trim() || start);
}

export function protectedError(shown: string, how: string): ToolError {
  return new ToolError('denied', `${quote(shown)} is ${how}.`, 'The user must lift the protection first.');
}

/** The properties that most of a paragraph's text has, among the runs directly in it. */
export function mainRunProperties(paragraph: LocatedElement | undefined): LocatedElement | undefined {
  const lengths = new Map<string | undefined, number>();
  let [main, longest]: [LocatedElement | undefined, number] = [undefined, 0];
  // A paragraph that is a tracked insertion has its runs one level down.
  for (const run of paragraph?.children.flatMap((child) => (child.name === 'ins' ? child.children : child)) ?? []) {
    if (run.name !== 'r') continue;
    const properties = run.child('rPr');
    const length = (lengths.get(properties?.xml) ?? 0) + (run.child('t')?.text.length ?? 0);
    lengths.set(properties?.xml, length);
    if (length > longest) [main, longest] = [properties, length];
  }
  return main;
}
