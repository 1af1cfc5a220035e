// A destination is a control word that says where the text of its group belongs, such as `\footnote`.
import { FormField } from '../doc/as-docx.js';
import { XmlElement } from '../office/element.js';
import { equationText } from '../office/equation.js';
import { bracket, oneLine } from '../office/marks.js';
import { bulletOf } from '../office/symbols.js';
import { commentMark } from '../text-builder.js';
import { newStory, write, type DocumentState, type Group, type Shape } from './state.js';

type OnText = (text: string, parent: Group) => unknown;

/** Returns whether `word` is a destination that is read. */
export function startDestination(document: DocumentState, group: Group, word: string): boolean {
  return (
    startDefinitions(document, group, word) ||
    startSideText(document, group, word) ||
    startField(group, word) ||
    startGraphic(group, word) ||
    startEquation(group, word)
  );
}

/** Collects the group's text without its formatting. */
function readPlain(group: Group, onText: OnText): void {
  let text = '';
  group.collect = (more) => (text += more);
  group.onEnd = (parent) => onText(text, parent);
}

/** Reads the group as a text of its own, with paragraphs, tables and marks. */
function readStory(group: Group, onText: OnText): void {
  const { out } = Object.assign(group, newStory());
  group.onEnd = (parent) => onText(out.finish(), parent);
}

function startDefinitions(document: DocumentState, group: Group, word: string): boolean {
  if (word === 'fonttbl') {
    group.inFontTable = true;
    group.collect = (text, { font }) => document.fonts.addToName(font, text);
  } else if (word === 'stylesheet') {
    group.collect = (name, { style }) => {
      const level = /^heading (\d);/i.exec(name)?.[1];
      if (level) document.headings.set(style, Number(level));
    };
  } else if (word === 'revtbl') {
    readPlain(group, (text) => (document.authors = text.split(';').map((name) => name.trim())));
  } else if (word === 'nesttableprops') Object.assign(group, { edges: [], merged: new Set() });
  else return false;
  return true;
}

/** Lists' labels, comments, notes, headers and footers. */
function startSideText(document: DocumentState, group: Group, word: string): boolean {
  const { out, format } = group;
  const { appendices } = document;
  if (word === 'listtext' || word === 'pntext') readPlain(group, (text) => (out.label = listLabel(text.trim())));
  else if (word === 'atnauthor') readPlain(group, (text) => (document.commenter = text.trim()));
  else if (word === 'annotation') readStory(group, (text) => out.write(commentMark(text, document.commenter)));
  else if (word === 'footnote') {
    const note: Group['note'] = (group.note = { kind: 'footnote' });
    readStory(group, (text) => out.write(appendices.addNote(note.kind, text), { ...format, script: undefined }));
  } else if (/^header[lrf]?$/.test(word)) readStory(group, (text) => appendices.add('header', text));
  else if (/^footer[lrf]?$/.test(word)) readStory(group, (text) => appendices.add('footer', text));
  else return false;
  return true;
}

/** Word's second bullet is the letter o. */
function listLabel(stored: string): string {
  const isBullet = /^(o|\[symbol\]|[^\p{L}\p{N}])$/u.test(stored);
  return stored && `${isBullet ? bulletOf(stored, '') : stored} `;
}

function startField(group: Group, word: string): boolean {
  const { fields, form } = group;
  if (word === 'field') {
    group.form = new FormField();
    fields.begin(group.form.element);
    group.onEnd = (parent) => write(parent, fields.end());
  } else if (word === 'fldinst') {
    readPlain(group, (text, parent) => {
      fields.instruct(text);
      if (text.trim() === 'FORMCHECKBOX' && !form?.type) write(parent, bracket('check box', 'state not stored'));
    });
  } else if (word === 'fldrslt') fields.separate();
  else if (form && word === 'formfield') group.onEnd = () => form.finish();
  else if (form && word === 'ffl') readPlain(group, (text) => form.choices.push(text));
  else return false;
  return true;
}

/** Pictures, shapes and embedded objects. A shape's properties are pairs of `\sn`, a name, and `\sv`, a value. */
function startGraphic(group: Group, word: string): boolean {
  const { shape, out } = group;
  const writeTextBox = (text: string): void => {
    if (!text) return;
    out.write(bracket('text box', text));
    if (shape?.kind === 'drawing') shape.kind = undefined;
  };
  if (shape && word === 'pict') {
    shape.kind = 'image';
    group.collect = null;
  } else if (word === 'pict') startShape(group, { kind: 'image' });
  else if (word === 'shp' || word === 'do') startShape(group, { kind: 'drawing' });
  else if (word === 'shpgrp') startShape(group, {});
  else if (word === 'shptxt' || word === 'dptxbxtext') readStory(group, writeTextBox);
  else if (shape && word === 'sn') readPlain(group, (text) => (shape.property = text));
  else if (word === 'sv' && shape?.property === 'wzDescription') readPlain(group, (text) => (shape.description = text));
  else if (word === 'sv' && shape?.property === 'gtextUNICODE') readPlain(group, writeTextBox);
  else if (word === 'objclass') readPlain(group, (text) => out.write(bracket('embedded object', text)));
  else return false;
  return true;
}

/** Its mark waits for its end, as its description may follow its picture. A picture in a list's label is a bullet. */
function startShape(group: Group, shape: Shape): void {
  const { out, collect, format } = group;
  Object.assign(group, { shape, collect: null });
  group.onEnd = () => {
    if (shape.kind && !collect) out.write(bracket(shape.kind, oneLine(shape.description ?? '')), format);
  };
}

/** An equation is Office Math with other punctuation: `{\mnum 1}` for `<m:num>`. */
function startEquation(group: Group, word: string): boolean {
  const outer = group.math;
  if (word !== 'moMath' && !(outer && word.startsWith('m') && !group.onEnd)) return false;
  const element = (group.math = new XmlElement(word === 'mr' ? 't' : word.slice(1)));
  outer?.children.push(element);
  readPlain(group, (text, parent) => {
    element.text = element.attributes.val = text;
    if (!outer) write(parent, equationText(element));
  });
  return true;
}
