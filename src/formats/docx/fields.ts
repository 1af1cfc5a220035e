import type { XmlElement } from '../office/element.js';
import { bracket, linkTo, tick, type Mark } from '../office/marks.js';
import { inUnicode } from '../office/symbols.js';

/** Fields that Word draws from their instruction each time, and for which it saves no result. */
const DRAWN = /^(EQ|AUTONUM|AUTONUMLGL|AUTONUMOUT|LISTNUM|BARCODE|DISPLAYBARCODE)$/;
/** Word nests fields no deeper than 20. */
const MAX_NESTING = 64;

interface Field {
  instruction: string;
  /** The state of a form field. */
  form?: XmlElement;
  /** Whether the instruction has ended, and the saved result has begun. */
  inResult: boolean;
  hasResult: boolean;
  link?: Mark;
  /** The type of a field whose result Word computes. */
  computed?: string;
}

/** The fields that are open at a point in the text. They nest, and may span paragraphs. */
export class Fields {
  readonly #open: Field[] = [];

  /** The links that the text at this point is in. */
  get marks(): Mark[] {
    return this.#open.flatMap(({ link }) => link ?? []);
  }

  /** Why the text at this point cannot be edited, if it cannot. */
  get lock(): string | undefined {
    const type = this.#open.find(({ computed }) => computed)?.computed;
    return type && `is the result of a field (${type}), which Word computes`;
  }

  begin(form?: XmlElement): void {
    if (this.#open.length >= MAX_NESTING) this.#open.shift();
    this.#open.push({ instruction: '', form, inResult: false, hasResult: false });
  }

  instruct(text: string): void {
    const field = this.#open.at(-1);
    if (field) field.instruction += text;
  }

  separate(): void {
    const field = this.#open.at(-1);
    if (!field) return;
    field.inResult = true;
    const { type, argument, option } = parseInstruction(field.instruction);
    if (type !== 'HYPERLINK' && type !== 'FORMTEXT') field.computed = type;
    if (type === 'HYPERLINK' && argument) field.link = linkTo(argument + (option('l') ? `#${option('l')}` : ''));
  }

  /** Whether Word shows text at this point. The result of a field inside an instruction is part of that instruction. */
  shows(text: string): boolean {
    const field = this.#open.at(-1);
    if (!field) return true;
    field.hasResult = true;
    const outer = field.inResult ? this.#open.findLast(({ inResult }) => !inResult) : undefined;
    if (outer) outer.instruction += text;
    return !outer;
  }

  /** Closes a field, and gives what Word draws for it if it saved no result. */
  end(): string {
    const field = this.#open.pop();
    if (!field || field.hasResult) return '';
    const box = field.form?.child('checkBox');
    if (box) return tick(box.flag('checked') ?? box.flag('default'));
    const choices = field.form?.child('ddList');
    if (choices)
      return (
        choices.all('listEntry')[Number(choices.value('result') ?? choices.value('default') ?? 0)]?.attributes.val ?? ''
      );
    const { type, argument, option } = parseInstruction(field.instruction);
    if (type === 'SYMBOL') return inUnicode(String.fromCharCode(Number(argument)), option('f'));
    if (type === 'MACROBUTTON' || type === 'GOTOBUTTON') return field.instruction.trim().replace(/^\S+\s+\S+\s*/, '');
    if (type === 'PAGE') return bracket('page number');
    return DRAWN.test(type) ? bracket('field', field.instruction) : '';
  }
}

/** Such as `HYPERLINK "https://example.com" \l "top"`. */
function parseInstruction(instruction: string): {
  type: string;
  argument?: string;
  option: (letter: string) => string | undefined;
} {
  const words = [...instruction.matchAll(/"([^"]*)"|\S+/g)].map(
    ([word, quoted]) => quoted?.replaceAll('\\\\', '\\') ?? word,
  );
  const isSwitch = (word = ''): boolean => /^\\.$/.test(word);
  return {
    type: words[0]?.toUpperCase() ?? '',
    argument: words.find((word, index) => index > 0 && !isSwitch(word) && !isSwitch(words[index - 1])),
    option: (letter) => words.find((_, index) => words[index - 1] === `\\${letter}`),
  };
}
