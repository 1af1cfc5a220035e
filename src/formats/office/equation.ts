import type { XmlElement } from './element.js';
import { bracket, byAuthor } from './marks.js';
import { inUnicode } from './symbols.js';

/** A number, a name, or one bracketed group: what needs no brackets as an operand. */
const OPERAND = /^([\d.,]+|\p{L}\p{M}*|[∞′″*+−-]|\([^()]*\))$/u;
/** Structures whose start would run into the text before them: 2½ must not read as 21/2. */
const LEADING = new Set(['f', 'func', 'rad', 'm', 'eqArr']);
/** Those whose end would run into the text after them: x²3 must not read as x^23. */
const TRAILING = new Set(['f', 'sSup', 'sSub', 'sSubSup', 'limLow', 'limUpp', 'm', 'eqArr']);

/** An Office Math (OMML) element on one line, as it would be typed: `(a+b)/2`, `10^3`, `√(49)`. */
export function equationText(element: XmlElement | undefined): string {
  if (!element || element.name.endsWith('Pr')) return '';
  const part = (name: string): string => equationText(element.child(name));
  const script = (sign: string, name: string): string => (part(name) ? sign + operand(part(name)) : '');
  const property = (name: string): string | undefined => element.value(`${element.name}Pr`, name);
  const list = (name: string, separator: string): string => element.all(name).map(equationText).join(separator);

  switch (element.name) {
    case 't':
    case 'delText':
      return element.text;
    case 'sym':
      return inUnicode(String.fromCharCode(parseInt(element.attributes.char ?? '', 16)), element.attributes.font);
    case 'ins':
    case 'del': {
      const change = byAuthor(element.name === 'ins' ? 'inserted' : 'deleted', element.attributes.author);
      const text = sequence(element);
      return text && bracket(change, text);
    }
    case 'f':
      if (property('type') === 'noBar') return `${operand(part('num'))} over ${operand(part('den'))}`;
      return `${operand(part('num'))}/${operand(part('den'))}`;
    case 'sSup':
    case 'sSub':
    case 'sSubSup': {
      const base = part('e');
      return (/^[\p{L}\d]*$/u.test(base) ? base : operand(base)) + script('_', 'sub') + script('^', 'sup');
    }
    case 'sPre':
      return `${script('_', 'sub')}${script('^', 'sup')} ${part('e')}`;
    case 'rad':
      return `${part('deg') ? `root${script('_', 'deg')}` : '√'}(${part('e')})`;
    case 'nary':
      return `${property('chr') ?? '∫'}${script('_', 'sub')}${script('^', 'sup')} ${part('e')}`;
    case 'd':
      return (property('begChr') ?? '(') + list('e', property('sepChr') ?? '|') + (property('endChr') ?? ')');
    case 'func':
      return part('fName') + parenthesised(part('e'));
    case 'limLow':
      return part('e') + script('_', 'lim');
    case 'limUpp':
      return part('e') + script('^', 'lim');
    case 'acc':
      return operand(part('e')) + (property('chr') ?? '\u0302');
    case 'bar':
      return `${property('pos') === 'top' ? 'overline' : 'underline'}(${part('e')})`;
    case 'groupChr':
      return (property('chr') ?? '⏟') + parenthesised(part('e'));
    case 'phant':
      return element.flag('phantPr', 'show') === false ? '' : part('e');
    case 'm':
      return list('mr', '; ');
    case 'mr':
      return list('e', ', ');
    case 'eqArr':
      return list('e', '; ');
    case 'oMathPara':
      return list('oMath', '\n');
    default:
      return sequence(element);
  }
}

function sequence({ children }: XmlElement): string {
  const terms = children.map((child) => ({ name: child.name, text: equationText(child) })).filter(({ text }) => text);
  const texts = terms.map(({ name, text }, index) => {
    const previous = terms[index - 1];
    if (!previous || !/^[\p{L}\d(√∑∏∫]/u.test(text)) return text;
    const runsOn = LEADING.has(name) && /[\p{L}\d)]$/u.test(previous.text);
    return runsOn || TRAILING.has(previous.name) ? ` ${text}` : text;
  });
  return texts.join('');
}

function operand(text: string): string {
  return OPERAND.test(text) ? text : `(${text})`;
}

function parenthesised(text: string): string {
  return /^\([^()]*\)$/.test(text) ? text : `(${text})`;
}
