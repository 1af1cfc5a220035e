import type { Appendices } from '../appendices.js';
import type { FormField } from '../doc/as-docx.js';
import { Fields } from '../docx/fields.js';
import type { XmlElement } from '../office/element.js';
import { TextBuilder, type RunFormat } from '../text-builder.js';
import type { Fonts } from './fonts.js';

/** What holds for the whole file. */
export interface DocumentState {
  appendices: Appendices;
  fonts: Fonts;
  /** The level of each heading style. */
  headings: Map<number | undefined, number>;
  /** Of tracked changes. */
  authors: string[];
  /** The author of the next comment. */
  commenter: string;
}

export interface Shape {
  /** The label of its mark, if it needs one. */
  kind?: 'image' | 'drawing';
  description?: string;
  /** The name of the property whose value comes next. */
  property?: string;
}

/** What holds inside one pair of braces. A group begins as a copy of its parent. */
export interface Group {
  out: TextBuilder;
  fields: Fields;
  /** Takes the text instead of `out`, with the group that it is directly in. `null` drops it. */
  collect?: ((text: string, innermost: Group) => void) | null;
  /** Whether its control words are ignored too. */
  skipped?: boolean;
  /** Follows `\*`, until the next control word. */
  optional?: boolean;
  onEnd?: (parent: Group) => void;
  format: RunFormat;
  font: number;
  /** How many characters follow each `\u`, for programs that lack Unicode. */
  fallbackLength: number;
  tableDepth: number;
  heading: number;
  listDepth: number;
  /** The row's left edge, then each cell's right edge. */
  edges: number[];
  /** The cells of the row that are merged with the one above. */
  merged: Set<number>;
  style?: number;
  /** Whether the paragraph is only the first letter of the next one. */
  isDropCap?: boolean;
  inFontTable?: boolean;
  form?: FormField;
  /** The open element of an equation. */
  math?: XmlElement;
  shape?: Shape;
  note?: { kind: 'footnote' | 'endnote' };
}

/** The state at the start of a text of its own, such as the body or a footnote. */
export function newStory(): Omit<Group, 'font' | 'fallbackLength'> {
  return {
    out: new TextBuilder(),
    collect: undefined,
    shape: undefined,
    format: {},
    tableDepth: 0,
    heading: 0,
    listDepth: 0,
    edges: [],
    merged: new Set(),
    fields: new Fields(),
  };
}

export function write(group: Group, text: string): void {
  const { collect, out, format, fields } = group;
  if (collect !== undefined) collect?.(text, group);
  else if (text && fields.shows(text)) out.write(text, { ...format, link: fields.marks.at(-1) });
}
