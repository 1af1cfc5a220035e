import { bracket, tick } from '../office/marks.js';
import { elementsIn, type Element } from './elements.js';

/** What a form's control shows. */
export function controlText(control: Element | undefined): string {
  const attribs = control?.attribs ?? {};
  const label = attribs['form:label'] ?? '';
  if (control?.name !== 'form:checkbox' && control?.name !== 'form:radio')
    return bracket('form field', attribs['form:current-value'] ?? attribs['form:value'] ?? label);
  const state = attribs['form:current-state'] ?? attribs['form:current-selected'];
  return `${tick(state === 'checked' || state === 'true')} ${label}`.trim();
}

/** A Word check box or drop-down list, as LibreOffice keeps it. */
export function fieldmarkText(fieldmark: Element): string {
  const values = (name: string): (string | undefined)[] =>
    elementsIn(fieldmark).flatMap(({ attribs }) => (attribs['field:name'] === name ? attribs['field:value'] : []));
  if (fieldmark.attribs['field:type']?.endsWith('CHECKBOX')) return tick(values('Checkbox_Checked')[0] === 'true');
  return values('Dropdown_ListEntry')[Number(values('Dropdown_Selected')[0] ?? 0)] ?? bracket('form field');
}
