import { Parser } from 'htmlparser2';
import type { DocumentPart, InputFile, PartOptions } from './format.js';
import { bracket, headingLabel, linkTo, tick } from './office/marks.js';
import { formatNumeralLike } from './office/numerals.js';
import { TextBuilder, type RunFormat } from './text-builder.js';
import { decodeText } from './text/decode.js';

const setOf = (names: string): Set<string> => new Set(names.split(' '));
const BLOCKS = setOf(
  'address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form ' +
    'h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary table title tr ul',
);
/** Elements whose content is not shown. Outlook keeps its settings in `xml`. */
const UNSHOWN = setOf('script style template xml annotation annotation-xml rp');
/** Elements that only a mark stands for. */
const EMBEDDED = setOf('audio canvas embed iframe object video');
/** Elements that a browser sets apart from their neighbours, even with no space between them. */
const SPACED = setOf('button input label option select textarea text mtd mfrac msup msub msubsup');
/** What goes before each further child of a MathML element. */
const MATH_OPERATORS = new Map(
  Object.entries({ mfrac: '/', msup: '^', msub: '_', msubsup: '_^', munder: '_', mover: '^', munderover: '_^' }),
).set('mroot', ',');
/** Elements that are put in parentheses: those of MathML, and a pronunciation guide. */
const OPENINGS = new Map(Object.entries({ msqrt: '√(', mroot: 'root(', mfenced: '(', mtr: '(', rt: '(' }));
/** The HTML standard's limit for `colspan`. */
const MAX_SPAN = 1000;
/** The parser's time grows with the square of the depth. Tags that are never closed can reach thousands. */
const MAX_DEPTH = 10_000;
/** Of lists, and of quotations. */
const MAX_INDENTS = 8;
/** How far into a page its `<meta charset>` is looked for. */
const MAX_CHARSET_OFFSET = 4096;

type Attributes = Record<string, string | undefined>;

interface OpenElement {
  name: string;
  attributes: Attributes;
  format: RunFormat;
  unshown: boolean;
  preformatted: boolean;
  depth: number;
  tableDepth: number;
  /** How many quotations it lies in, within its table. */
  quoteDepth?: number;
  list?: { depth: number; next: number; style?: string };
  children: number;
  /** Written where the element ends. */
  closing?: string;
}

/** The page is decoded as the caller says, or as it declares, or else as UTF-8. */
export function* readParts({ bytes, shown }: InputFile, { encoding }: PartOptions): Generator<DocumentPart> {
  const declared = /<meta\s[^<>]*?charset=["']?([\w-]+)/i.exec(bytes.toString('latin1', 0, MAX_CHARSET_OFFSET))?.[1];
  // A page whose declaration is legible as ASCII is not UTF-16, whatever it claims.
  yield { text: htmlToText(decodeText(bytes, shown, encoding ?? declared?.replace(/^(utf-16.*|unicode)$/i, 'utf-8'))) };
}

export function htmlToText(html: string, { xhtml = false } = {}): string {
  const out = new TextBuilder();
  const open: OpenElement[] = [
    { name: '', attributes: {}, format: {}, unshown: false, preformatted: false, depth: 0, tableDepth: 0, children: 0 },
  ];
  new Parser(
    {
      onopentag: (name, attributes) => open.push(startElement(out, name, attributes, open.at(-1)!)),
      onclosetag: () => open.length > 1 && endElement(out, open.pop()!, open.at(-1)!),
      ontext(text) {
        const { unshown, preformatted, format } = open.at(-1)!;
        if (unshown) return;
        if (preformatted) out.write(text.replaceAll('\r\n', '\n'), format);
        else out.writeCollapsed(text, format);
      },
    },
    { recognizeSelfClosing: xhtml, recognizeCDATA: xhtml },
  ).end(html);
  return out.finish();
}

function startElement(out: TextBuilder, name: string, attributes: Attributes, parent: OpenElement): OpenElement {
  if (parent.depth >= MAX_DEPTH) throw new Error(`its HTML is nested more than ${MAX_DEPTH} deep`);
  const format = formatOf(name, attributes, parent.format);
  const element: OpenElement = {
    ...parent,
    name,
    attributes,
    format,
    depth: parent.depth + 1,
    children: 0,
    closing: undefined,
  };
  element.unshown ||= UNSHOWN.has(name);
  if (element.unshown) return element;
  if (isBlock(element)) out.endParagraph();
  // A quoted table is marked by the row, and not in each cell.
  if (name === 'table') element.quoteDepth = 0;
  else if (isQuotation(element)) element.quoteDepth = (parent.quoteDepth ?? 0) + 1;
  out.prefix = quoteMarks(element);

  const operators = MATH_OPERATORS.get(parent.name);
  if (operators && parent.children++ > 0) out.write(operators[parent.children - 2] ?? '', format);
  if (SPACED.has(name)) out.writeCollapsed(' ', format);
  const opening = OPENINGS.get(name) ?? (operators && !/^m[ino]$/.test(name) ? '(' : '');
  if (opening) {
    out.write(opening, format);
    element.closing = ')';
  }

  if (/^h[1-6]$/.test(name)) out.label = headingLabel(Number(name[1]));
  else if (name === 'br') out.write('\n', format);
  else if (name === 'pre' || name === 'textarea') element.preformatted = true;
  else if (name === 'table') out.setTableDepth(++element.tableDepth);
  else if (name === 'ul' || name === 'ol') {
    const style = name === 'ol' ? (attributes.type ?? '1') : undefined;
    element.list = { depth: (parent.list?.depth ?? -1) + 1, next: Number(attributes.start ?? 1), style };
  } else if (name === 'li') out.label = itemLabel(element);
  else out.write(standIn(name, attributes), format);
  return element;
}

function endElement(out: TextBuilder, element: OpenElement, parent: OpenElement): void {
  const { name, attributes, format, closing = '' } = element;
  if (element.unshown) return;
  out.write(closing, format);
  if (SPACED.has(name)) out.writeCollapsed(' ', format);
  if (isBlock(element)) out.endParagraph();
  out.prefix = quoteMarks(parent);
  if (/^(li|h[1-6])$/.test(name)) out.label = '';
  const span = (value?: string): number => Math.min(Math.max(parseInt(value ?? '') || 1, 1), MAX_SPAN);
  if (name === 'td' || name === 'th') out.endCell(span(attributes.colspan), span(attributes.rowspan));
  else if (name === 'tr') out.endRow();
  else if (name === 'table') out.setTableDepth(parent.tableDepth);
}

function isBlock({ name, attributes: { style = '' } }: OpenElement): boolean {
  return BLOCKS.has(name) || (!/^t[dh]$/.test(name) && /display:\s*(block|flex|grid)/i.test(style));
}

/** Gmail also indents the sender's own text with this element, and then turns its border off. */
function isQuotation({ name, attributes: { style = '', type } }: OpenElement): boolean {
  return name === 'blockquote' && (type === 'cite' || /border-left/i.test(style) || !/border:\s*none/i.test(style));
}

function quoteMarks({ quoteDepth = 0 }: OpenElement): string {
  return '> '.repeat(Math.min(quoteDepth, MAX_INDENTS));
}

/** Only the `style` attribute counts: style sheets are not applied. */
function formatOf(name: string, { href = '', style = '', hidden }: Attributes, inherited: RunFormat): RunFormat {
  const format = { ...inherited };
  if (name === 'sup' || /vertical-align:\s*super/i.test(style)) format.script = 'raised';
  if (name === 'sub' || /vertical-align:\s*sub/i.test(style)) format.script = 'lowered';
  if (name === 's' || name === 'strike' || /line-through/i.test(style)) format.struck = true;
  if (hidden !== undefined || /display:\s*none|visibility:\s*hidden/i.test(style)) format.hidden = true;
  if (name === 'del') format.deletedBy = '';
  if (name === 'ins') format.insertedBy = '';
  if (name === 'a' && !/^(#|javascript:|data:|$)/i.test(href)) format.link = linkTo(href);
  return format;
}

function itemLabel({ list = { depth: 0, next: 1 }, attributes }: OpenElement): string {
  const indent = '  '.repeat(Math.min(list.depth, MAX_INDENTS));
  if (list.style === undefined) return `${indent}- `;
  const number = Number(attributes.value ?? list.next);
  list.next = number + 1;
  return `${indent}${formatNumeralLike(number, list.style)}. `;
}

/** The text for an element that shows something other than its content. */
function standIn(name: string, attributes: Attributes): string {
  const { alt, title, type, checked, value = '', selected } = attributes;
  // An empty `alt` declares the image to be decoration.
  if (name === 'img') return alt === '' ? '' : bracket('image', alt ?? title);
  if (name === 'svg') return bracket('image', attributes['aria-label']);
  if (EMBEDDED.has(name)) return bracket(name, title);
  if (name === 'option') return `${tick(selected !== undefined)} `;
  if (name !== 'input' || type === 'hidden' || type === 'password') return '';
  if (type === 'checkbox' || type === 'radio') return tick(checked !== undefined);
  return value;
}
