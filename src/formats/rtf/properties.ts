// The control words that change a group's state, and those that end a paragraph, a cell or a row.
import { headingLabel, MIN_RAISED_POSITION } from '../office/marks.js';
import type { RunFormat } from '../text-builder.js';
import type { DocumentState, Group } from './state.js';

/** How far `\up` raises text if it has no number, in half points. */
const DEFAULT_RISE = 6;
const MAX_LIST_DEPTH = 8;
const BULLET_LABEL = /^[^\p{L}\p{N}] $/u;
/** A backslash before a line break stands for `\par`. */
const PARAGRAPH_ENDS = new Set(['par', 'sect', 'cell', 'nestcell', '\r', '\n']);

export function setProperty(document: DocumentState, group: Group, word: string, number?: number): void {
  const change = formatChange(word, number, group.format, document.authors);
  if (change) group.format = { ...group.format, ...change };
  else if (word === 's') Object.assign(group, { style: number ?? 0, heading: document.headings.get(number) ?? 0 });
  else {
    setFontProperty(document, group, word, number ?? 0);
    setFieldOrNoteProperty(group, word, number ?? 0);
    if (group.collect === undefined) setParagraphProperty(group, word, number ?? 0);
  }
}

function formatChange(
  word: string,
  number: number | undefined,
  { insertedBy, deletedBy }: RunFormat,
  authors: string[],
): RunFormat | undefined {
  const on = number !== 0;
  const author = authors[number ?? 0] ?? '';
  // prettier-ignore
  switch (word) {
    case 'super': return { script: on ? 'raised' : undefined };
    case 'sub': return { script: on ? 'lowered' : undefined };
    case 'nosupersub': return { script: undefined };
    case 'up': return { script: (number ?? DEFAULT_RISE) >= MIN_RAISED_POSITION ? 'raised' : undefined };
    case 'strike': case 'striked': return { struck: on };
    case 'v': return { hidden: on };
    case 'revised': return { insertedBy: on ? (insertedBy ?? '') : undefined };
    case 'deleted': return { deletedBy: on ? (deletedBy ?? '') : undefined };
    case 'revauth': return insertedBy === undefined ? {} : { insertedBy: author };
    case 'revauthdel': return deletedBy === undefined ? {} : { deletedBy: author };
    default: return undefined;
  }
}

function setFontProperty({ fonts }: DocumentState, group: Group, word: string, number: number): void {
  if (word === 'plain') Object.assign(group, { format: {}, font: fonts.defaultFont });
  else if (word === 'f') group.font = number;
  else if (word === 'deff') fonts.defaultFont = group.font = number;
  else if (word === 'uc') group.fallbackLength = Math.max(0, number);
  if (group.inFontTable) fonts.define(group.font, word, number);
  else fonts.setDefault(word, number);
}

function setFieldOrNoteProperty({ form, note }: Group, word: string, number: number): void {
  if (note && word === 'ftnalt') note.kind = 'endnote';
  else if (form && word === 'fftype') form.type = number;
  else if (form && word === 'ffres') form.value = number;
  else if (form && word === 'ffdefres') form.defaultValue = number;
}

function setParagraphProperty(group: Group, word: string, number: number): void {
  const { out, edges, merged } = group;
  if (PARAGRAPH_ENDS.has(word)) endParagraph(group, word);
  else if (word === 'pard') Object.assign(group, { tableDepth: 0, heading: 0, listDepth: 0, isDropCap: false });
  else if (word === 'dropcapt') group.isDropCap = number > 0;
  else if (word === 'outlinelevel') group.heading = number >= 0 && number < 9 ? number + 1 : 0;
  else if (word === 'ilvl') group.listDepth = Math.min(Math.max(number, 0), MAX_LIST_DEPTH);
  else if (word === 'intbl') group.tableDepth ||= 1;
  else if (word === 'itap') group.tableDepth = number;
  else if (word === 'trowd') {
    edges.splice(0, Infinity, 0);
    merged.clear();
  } else if (word === 'trleft') edges[0] = number;
  else if (word === 'cellx') edges.push(number);
  else if (word === 'clvmrg') merged.add(edges.length - 1);
  else if (word === 'row' || word === 'nestrow') out.endRow([...edges], merged);
}

function endParagraph({ out, tableDepth, heading, listDepth, isDropCap }: Group, word: string): void {
  if (word === 'par' && isDropCap) return;
  out.setTableDepth(word === 'cell' ? 1 : Math.max(tableDepth, word === 'nestcell' ? 2 : 0));
  // A number shows its own depth.
  const indent = BULLET_LABEL.test(out.label) ? '  '.repeat(listDepth) : '';
  out.label = headingLabel(heading) + indent + out.label;
  if (word.endsWith('cell')) out.endCell();
  else out.endParagraph();
  out.label = '';
}
