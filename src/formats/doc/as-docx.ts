import { XmlElement } from '../office/element.js';

export const FORM_TYPE = { text: 0, checkBox: 1, list: 2 };
/** The `value` of a form field that was left at its default. */
const UNCHANGED = 25;

/** A check box or a drop-down list, as DOC and RTF store it. Its state is in neither its instruction nor its result. */
export class FormField {
  type = FORM_TYPE.text;
  value = UNCHANGED;
  defaultValue = 0;
  choices: string[] = [];
  /** The same state as DOCX stores it, for `Fields`. It is empty until `finish`. */
  readonly element = element('ffData');

  finish(): void {
    const val = this.value === UNCHANGED ? this.defaultValue : this.value;
    const choices = this.choices.map((choice) => element('listEntry', { val: choice }));
    if (this.type === FORM_TYPE.checkBox)
      this.element.children.push(element('checkBox', {}, [element('checked', { val })]));
    if (this.type === FORM_TYPE.list)
      this.element.children.push(element('ddList', {}, [element('result', { val }), ...choices]));
  }
}

/** Builds a piece of DOCX, so that the rules for fields and lists are written only once, in the DOCX reader. */
export function element(
  name: string,
  values: Record<string, string | number> = {},
  children: XmlElement[] = [],
): XmlElement {
  const built = new XmlElement(
    name,
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, String(value)])),
  );
  for (const child of children) built.children.push(child);
  return built;
}
