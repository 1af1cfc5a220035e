import { partitionPoint } from '../binary-search.js';
import { tick } from '../office/marks.js';
import { groupByAngle } from './directions.js';
import { turn, type Box } from './geometry.js';
import { layOut } from './layout.js';
import { readingOrder } from './lines.js';
import type { PdfDocument, Pdfium } from './pdfium.js';
import { createWord, RIGHT_TO_LEFT, type Word } from './words.js';

// PDFium's numbers for the subtypes of annotations, and for the types of form fields.
const [LINK, POPUP, WIDGET] = [2, 16, 20];
const [PUSH_BUTTON, CHECKBOX, RADIO_BUTTON, COMBO_BOX, LIST_BOX, SIGNATURE] = [1, 2, 3, 4, 5, 7];
const FLAG_HIDDEN = 2;
const FLAG_PASSWORD = 1 << 13;
const TYPE_DICTIONARY = 6;
const TYPE_REFERENCE = 9;

/** The subtypes that mean something even without a comment. */
const MARKS = new Map([
  [9, 'highlighted'],
  [10, 'underlined'],
  [11, 'underlined'],
  [12, 'struck out'],
  [13, 'stamp'],
  [15, 'drawing'],
  [17, 'attached file'],
  [28, 'marked for redaction'],
]);
const MAX_FIELD_FONT_SIZE = 10;

/**
 * Adds form values and links' addresses to `words`, where they stand on the page. Returns a mark for each other
 * annotation, to follow the page's text.
 */
export function readAnnotations(pdfium: Pdfium, document: PdfDocument, page: number, words: Word[]): string[] {
  const { api } = pdfium;
  const total = api.FPDFPage_GetAnnotCount(page);
  if (total <= 0) return [];
  const angle = groupByAngle(words)[0]?.[0]?.angle ?? api.FPDFPage_GetRotation(page) * 90;
  const printed = words.toSorted((a, b) => a.baseline - b.baseline).filter((word) => word.angle === angle);
  const marks = new Set<string>();
  const links = new Map<string, Word[]>();
  for (let index = 0; index < total; index++) {
    const annotation = api.FPDFPage_GetAnnot(page, index);
    const subtype = api.FPDFAnnot_GetSubtype(annotation);
    api.FPDFAnnot_GetRect(annotation, pdfium.out);
    const box = turn(pdfium.box(), angle);
    if (subtype === WIDGET) {
      const value = fieldValue(pdfium, document.form, annotation);
      if (value && api.FPDFAnnot_GetFlags(annotation) & FLAG_HIDDEN) marks.add(`[hidden: ${value}]`);
      else if (value) placeValue(value, box, angle, words, wordsIn(printed, box));
    } else if (subtype === LINK) {
      const address = linkAddress(pdfium, document.handle, annotation);
      if (address) links.set(address, [...(links.get(address) ?? []), ...wordsIn(printed, box)]);
    } else if (subtype !== POPUP) {
      for (const mark of marksOf(pdfium, annotation, subtype, (area) => wordsIn(printed, turn(area, angle))))
        marks.add(mark);
    }
    api.FPDFPage_CloseAnnot(annotation);
  }
  for (const [address, covered] of links) {
    if (covered.length === 0) marks.add(`<${address}>`);
    else markLink(address, covered);
  }
  return [...marks];
}

/** `printed` is sorted by baseline. A word counts if the box covers half of it, or it covers half of the box. */
function wordsIn(printed: Word[], box: Box): Word[] {
  let next = partitionPoint(printed, ({ baseline }) => baseline <= box.top);
  const found: Word[] = [];
  for (let word; (word = printed[next]) && word.baseline - 0.3 * word.size <= box.bottom; next++) {
    const shared = Math.min(word.right, box.right) - Math.max(word.left, box.left);
    const isLevel = word.baseline - 0.3 * word.size >= box.top;
    if (isLevel && 2 * shared >= Math.min(word.right - word.left, box.right - box.left)) found.push(word);
  }
  return found;
}

/** Puts the address after each run of linked words, unless they spell it out. */
function markLink(address: string, covered: Word[]): void {
  const words = [...new Set(covered)].sort((a, b) => a.order - b.order);
  const spelled = words.map(({ text }) => text).join('');
  if (spelled.includes(address.replace(/^(https?:\/\/|mailto:)|\/$/g, ''))) return;
  for (const [index, word] of words.entries()) {
    if (words[index + 1]?.order !== word.order + 1) word.mark = `${word.mark ?? ''} <${address}>`;
  }
}

function linkAddress(pdfium: Pdfium, document: number, annotation: number): string {
  const { api } = pdfium;
  const action = api.FPDFLink_GetAction(api.FPDFAnnot_GetLink(annotation));
  if (!action) return '';
  return (
    pdfium.string((...buffer) => api.FPDFAction_GetURIPath(document, action, ...buffer), 'utf8') ||
    pdfium.string((...buffer) => api.FPDFAction_GetFilePath(action, ...buffer), 'utf8')
  );
}

/** A text in the annotation's dictionary: `T` is its author, `V` a field's value, `AS` its state, `RC` rich text. */
function stringOf(pdfium: Pdfium, annotation: number, key: string): string {
  return pdfium.string((...buffer) => pdfium.api.FPDFAnnot_GetStringValue(annotation, pdfium.key(key), ...buffer));
}

function fieldValue(pdfium: Pdfium, form: number, annotation: number): string {
  const { api } = pdfium;
  const type = api.FPDFAnnot_GetFormFieldType(form, annotation);
  if (type === PUSH_BUTTON) return '';
  // Viewers show a tick by the widget's own state, also where the document's form does not list the widget.
  const state = type <= RADIO_BUTTON && stringOf(pdfium, annotation, 'AS');
  if (state) return tick(state !== 'Off');
  if (type < 0) return isSecret(pdfium, annotation) ? '[password]' : stringOf(pdfium, annotation, 'V');
  if (type === CHECKBOX || type === RADIO_BUTTON) return tick(api.FPDFAnnot_IsChecked(form, annotation) !== 0);
  if (type === SIGNATURE) {
    const signature = api.FPDFAnnot_GetValueType(annotation, pdfium.key('V'));
    return signature === TYPE_DICTIONARY || signature === TYPE_REFERENCE ? '[digital signature]' : '[signature field]';
  }
  if (type === COMBO_BOX || type === LIST_BOX) {
    // The stored value can be a code, and the label is what the page shows.
    const labels = Array.from({ length: api.FPDFAnnot_GetOptionCount(form, annotation) }, (_, option) => option)
      .filter((option) => api.FPDFAnnot_IsOptionSelected(form, annotation, option))
      .map((option) => pdfium.string((...buffer) => api.FPDFAnnot_GetOptionLabel(form, annotation, option, ...buffer)));
    if (labels.length > 0) return labels.join(', ');
  }
  const value = pdfium.string((...buffer) => api.FPDFAnnot_GetFormFieldValue(form, annotation, ...buffer));
  return value && api.FPDFAnnot_GetFormFieldFlags(form, annotation) & FLAG_PASSWORD ? '[password]' : value;
}

function isSecret(pdfium: Pdfium, annotation: number): boolean {
  const hasFlags = pdfium.api.FPDFAnnot_GetNumberValue(annotation, pdfium.key('Ff'), pdfium.out + 4);
  return hasFlags !== 0 && (pdfium.float(1) & FLAG_PASSWORD) !== 0;
}

/** Adds a field's value as one word, on the field's first line. `under` is what the page prints within the field. */
function placeValue(value: string, box: Box, angle: number, words: Word[], under: Word[]): void {
  const text = value.replace(/\s+/g, ' ');
  if (under.map((word) => word.text).join(' ') === text) return;
  const height = box.bottom - box.top;
  const size = Math.min(height, MAX_FIELD_FONT_SIZE) || 1;
  const blank = under.find((word) => /__|\.{4}/.test(word.text));
  const baseline = blank?.baseline ?? box.top + (height > 3 * size ? size : height / 2) + 0.3 * size;
  const left = Math.max(box.left, blank?.left ?? box.left) + 1;
  const right = Math.max(left, Math.min(box.right, left + (text.length * size) / 2));
  // A word holds its text as it would be drawn, and the reordering is its own inverse.
  const drawn = RIGHT_TO_LEFT.test(text) ? readingOrder(text) : text;
  words.push(
    createWord({ text: drawn, left, right, baseline, size, angle, spaced: true, isValue: true }, words.length),
  );
}

/** The marks of a comment, a highlight, a stamp or the like. */
function marksOf(pdfium: Pdfium, annotation: number, subtype: number, wordsAt: (area: Box) => Word[]): string[] {
  const { api } = pdfium;
  const author = stringOf(pdfium, annotation, 'T');
  const by = author && ` by ${author}`;
  const comment = (
    stringOf(pdfium, annotation, 'Contents') || stringOf(pdfium, annotation, 'RC').replace(/<[^<>]*>/g, ' ')
  )
    .replace(/\s+/g, ' ')
    .trim();
  const covered = Array.from({ length: api.FPDFAnnot_CountAttachmentPoints(annotation) }, (_, index) => {
    api.FPDFAnnot_GetAttachmentPoints(annotation, index, pdfium.out);
    const [xs, ys] = [[0, 2, 4, 6].map((at) => pdfium.float(at)), [1, 3, 5, 7].map((at) => pdfium.float(at))];
    return wordsAt({ left: Math.min(...xs), right: Math.max(...xs), top: Math.max(...ys), bottom: Math.min(...ys) });
  });
  const name = MARKS.get(subtype);
  const subject = name === 'stamp' ? stringOf(pdfium, annotation, 'Name') : layOut(covered.flat()).replace(/\s+/g, ' ');
  const mark = name && `[${name}${by}${subject && `: ${subject}`}]`;
  const line = [mark, comment && `[comment${by}: ${comment}]`].filter(Boolean).join(' ');
  return line ? [line] : [];
}
