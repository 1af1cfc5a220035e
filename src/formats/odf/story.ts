import { DomUtils } from 'htmlparser2';
import { Appendices } from '../appendices.js';
import { htmlToText } from '../html.js';
import { bracket, headingLabel, linkTo, MERGED_CELL } from '../office/marks.js';
import { inUnicode } from '../office/symbols.js';
import { commentMark, TextBuilder } from '../text-builder.js';
import { descendants, elementsIn, plainText, type Element } from './elements.js';
import { controlText, fieldmarkText } from './forms.js';
import { nextLabel, type List } from './numbering.js';
import { Styles, type TextFormat } from './styles.js';

/** Elements that are read elsewhere, or hold no text of the page. */
const SKIPPED =
  /^(text:(tracked-changes|number$|.*-source|.*-decls)|office:(forms|change-info|binary-data|event-listeners)|presentation:(notes|.*-decl)|svg:|dc:|meta:|anim:|loext:sender|text:sender-initials)/;
const CHARACTERS = new Map(Object.entries({ 'text:tab': '\t', 'text:line-break': '\n' }));
const MAX_REPEATS = 1000;
const MAX_LIST_DEPTH = 9;

interface Scope {
  out: TextBuilder;
  format: TextFormat;
  tableDepth: number;
  inParagraph?: boolean;
  list?: List;
}

/** Turns the elements of an OpenDocument text or presentation into text. */
export class Story {
  /** Set in a presentation. It is empty outside a slide. */
  slideNumber?: string;
  readonly #changes: Map<string | undefined, Element | undefined>;
  readonly #controls: Map<string | undefined, Element>;
  /** The counts of earlier lists, by id and by style, for those that continue them. */
  readonly #lists = new Map<string | undefined, number[]>();
  readonly #headingCounts: number[] = [];
  /** The open tracked changes. They begin and end anywhere, across elements. */
  readonly #openChanges = new Map<string | undefined, TextFormat>();

  constructor(
    body: Element | undefined,
    private readonly styles: Styles,
    private readonly appendices: Appendices,
    private readonly objects = new Map<Element, string>(),
  ) {
    const regions = descendants(body, 'text:changed-region');
    this.#changes = new Map(
      regions.map((region) => [region.attribs['text:id'] ?? region.attribs['xml:id'], elementsIn(region)[0]]),
    );
    const controls = descendants(body, 'form:form').flatMap((form) => elementsIn(form));
    this.#controls = new Map(
      controls.map((control) => [control.attribs['form:id'] ?? control.attribs['xml:id'], control]),
    );
  }

  textOf(element: Element | undefined, format: TextFormat = {}): string {
    const out = new TextBuilder();
    if (element) this.#visitChildren(element, { out, format, tableDepth: 0 });
    return out.finish();
  }

  #visitChildren(element: Element, scope: Scope): void {
    for (const child of element.children) {
      if ('attribs' in child) this.#visit(child, scope);
      else if (scope.inParagraph) {
        scope.out.writeCollapsed(inUnicode(DomUtils.textContent(child), scope.format.font), this.#formatIn(scope));
      }
    }
  }

  #formatIn({ format }: Scope): TextFormat {
    return Object.assign({}, format, ...this.#openChanges.values()) as TextFormat;
  }

  #visit(element: Element, scope: Scope): void {
    const { name, attribs } = element;
    const { out, format } = scope;
    const descend = (change: Partial<Scope> = {}): void => this.#visitChildren(element, { ...scope, ...change });
    if (SKIPPED.test(name) || attribs['presentation:placeholder'] === 'true') return;
    const text = this.#standIn(element, scope);
    if (text !== undefined) return out.write(text, this.#formatIn(scope));

    switch (name) {
      case 'text:h':
      case 'text:p':
        if (name === 'text:h') out.label = this.#headingLabel(element, scope);
        descend({ inParagraph: true, format: this.styles.format('paragraph', attribs['text:style-name'], format) });
        out.endParagraph();
        out.label = '';
        return;
      case 'text:span':
        return descend({ format: this.styles.format('text', attribs['text:style-name'], format) });
      case 'text:a':
      case 'draw:a': {
        const address = attribs['xlink:href'] ?? '#';
        return descend(address.startsWith('#') ? {} : { format: { ...format, link: linkTo(address) } });
      }
      case 'text:section':
        return descend(attribs['text:display'] === 'none' ? { format: { ...format, hidden: true } } : {});
      case 'text:list':
        return this.#visitList(element, scope);
      case 'text:numbered-paragraph':
        return descend({ list: this.#startNumberedParagraph(element, out) });
      case 'table:table':
        out.endParagraph();
        out.setTableDepth(scope.tableDepth + 1);
        descend({ tableDepth: scope.tableDepth + 1, list: undefined, inParagraph: false });
        return out.setTableDepth(scope.tableDepth);
      case 'table:table-row':
        for (let left = repeats(attribs['table:number-rows-repeated']); left > 0; left--)
          this.#visitRow(element, scope);
        return;
      case 'text:change-start':
        this.#openChanges.set(attribs['text:change-id'], this.#changeFormat(element));
        return;
      case 'text:change-end':
        this.#openChanges.delete(attribs['text:change-id']);
        return;
      case 'text:change':
        return this.#visitDeletion(element, scope);
      default:
        if (name.startsWith('draw:') && name !== 'draw:g') this.#visitShape(element, scope);
        else descend();
    }
  }

  /** The text for an element that shows something other than its content. */
  #standIn(element: Element, { inParagraph }: Scope): string | undefined {
    const { name, attribs } = element;
    switch (name) {
      case 'text:s':
        return ' '.repeat(repeats(attribs['text:c']));
      case 'text:page-number':
        return this.slideNumber ?? bracket('page number');
      case 'text:note': {
        const kind = attribs['text:note-class'] === 'endnote' ? 'endnote' : 'footnote';
        const text = this.textOf(elementsIn(element, 'text:note-body')[0]);
        return this.appendices.addNote(kind, text, plainText(descendants(element, 'text:note-citation')));
      }
      case 'text:ruby-text':
        return `(${plainText([element])})`;
      case 'office:annotation':
      case 'officeooo:annotation':
        return (
          commentMark(this.textOf(element), plainText(descendants(element, 'dc:creator'))) + (inParagraph ? '' : '\n')
        );
      case 'draw:control':
        return controlText(this.#controls.get(attribs['draw:control']));
      case 'field:fieldmark':
        return fieldmarkText(element);
      default:
        return CHARACTERS.get(name);
    }
  }

  /** Deleted text is stored apart, and a `text:change` marks its place. */
  #visitDeletion(place: Element, { out, format }: Scope): void {
    const change = this.#changes.get(place.attribs['text:change-id']);
    const deleted = { ...format, ...this.#changeFormat(place) };
    // Taken out, so that a change that refers to itself ends.
    this.#changes.delete(place.attribs['text:change-id']);
    // What was deleted may be only a paragraph break or a space, which kept two words apart.
    const gap = elementsIn(change, 'text:p').length > 1 ? '¶' : ' ';
    out.write(this.textOf(change) || (change ? gap : ''), deleted);
  }

  #changeFormat({ attribs }: Element): TextFormat {
    const change = this.#changes.get(attribs['text:change-id']);
    const author = plainText(descendants(change, 'dc:creator'));
    if (change?.name === 'text:insertion') return { insertedBy: author };
    return change?.name === 'text:deletion' ? { deletedBy: author } : {};
  }

  #headingLabel({ attribs }: Element, { out, list }: Scope): string {
    const depth = depthOf(attribs['text:outline-level']);
    const levels = this.styles.levels();
    const listStyle = this.styles.property('paragraph', attribs['text:style-name'], 'style:list-style-name');
    const isNumbered = !list && levels[depth] && listStyle !== '' && attribs['text:is-list-header'] !== 'true';
    const restart = attribs['text:restart-numbering'] === 'true' ? attribs['text:start-value'] : undefined;
    const number = isNumbered ? nextLabel({ levels, counts: this.#headingCounts, depth }, restart) : out.label;
    return headingLabel(depth + 1) + number;
  }

  #visitList(element: Element, scope: Scope): void {
    const { 'text:style-name': style, 'xml:id': id, 'text:continue-list': continued } = element.attribs;
    const continues = element.attribs['text:continue-numbering'] === 'true';
    const earlier = continued ? this.#lists.get(continued) : continues ? this.#lists.get(`style ${style}`) : undefined;
    const counts = scope.list?.counts ?? earlier ?? [];
    const levels = style === undefined && scope.list ? scope.list.levels : this.styles.levels(style ?? '');
    const depth = Math.min((scope.list?.depth ?? -1) + 1, MAX_LIST_DEPTH);
    this.#lists.set(id, counts).set(`style ${style}`, counts);
    for (const item of elementsIn(element)) {
      const { 'text:start-value': restart, 'text:style-override': override } = item.attribs;
      // An item that only holds a deeper list has no number.
      const first = elementsIn(item).find(({ name }) => name !== 'text:soft-page-break');
      if (item.name === 'text:list-item' && first?.name !== 'text:list') {
        scope.out.label = nextLabel(
          { levels: override ? this.styles.levels(override) : levels, counts, depth },
          restart,
        );
      }
      this.#visitChildren(item, { ...scope, list: { levels, counts, depth } });
    }
  }

  /** An item that names its list instead of standing in it. It may store its number. */
  #startNumberedParagraph(item: Element, out: TextBuilder): List {
    const { 'text:list-id': id, 'text:style-name': style = '', 'text:level': level } = item.attribs;
    const list = { levels: this.styles.levels(style), counts: this.#lists.get(id) ?? [], depth: depthOf(level) };
    this.#lists.set(id, list.counts);
    const counted = nextLabel(list, item.attribs['text:start-value']);
    const stored = plainText(elementsIn(item, 'text:number'));
    out.label = stored ? `${stored} ` : counted;
    return list;
  }

  #visitRow(row: Element, scope: Scope): void {
    let spanned = 0;
    for (const cell of elementsIn(row)) {
      const text = this.textOf(cell, scope.format);
      for (let left = repeats(cell.attribs['table:number-columns-repeated']); left > 0; left--) {
        const isCovered = cell.name === 'table:covered-table-cell';
        spanned = isCovered ? spanned - 1 : Number(cell.attribs['table:number-columns-spanned'] ?? 1);
        scope.out.write(text || (isCovered && spanned <= 0 ? MERGED_CELL : ''));
        scope.out.endCell();
      }
    }
    scope.out.endRow();
  }

  /** A frame holds alternatives, of which the first is shown: a chart comes before its picture. */
  #visitShape(shape: Element, scope: Scope): void {
    const descriptions = ['svg:title', 'svg:desc'].map((name) => plainText(elementsIn(shape, name)));
    const alt = [...new Set(descriptions)].filter(Boolean).join(': ');
    const content = shape.name === 'draw:frame' ? elementsIn(shape)[0] : shape;
    let text: string;
    if (content?.name === 'draw:object') text = this.objects.get(content) ?? bracket('embedded object');
    else if (content?.name === 'draw:image') text = `${bracket('image', alt)} ${this.textOf(content)}`.trim();
    else if (/^draw:(object-ole|plugin|applet|floating-frame)$/.test(content?.name ?? ''))
      text = bracket('embedded object', alt);
    else {
      text = this.textOf(content?.name === 'table:table' ? ({ ...shape, children: [content] } as Element) : content);
      if (this.slideNumber === undefined) text = text ? bracket('text box', text) : bracket('drawing', alt);
      else if (text && shape.attribs['presentation:class'] === 'title') text = `# ${text}`;
      else text ||= alt && bracket('drawing', alt);
    }
    scope.out.write(text, this.#formatIn(scope));
    if (!scope.inParagraph) scope.out.endParagraph();
  }
}

/** The text for an embedded document: a formula, or a chart with its data. */
export function objectMark(root: Element | undefined): string {
  if (root && /^(math:)?math$/.test(root.name))
    return htmlToText(DomUtils.getOuterHTML(root, { xmlMode: true }).replace(/(<\/?)math:/g, '$1'), { xhtml: true });
  const text = new Story(root, new Styles([root]), new Appendices()).textOf(elementsIn(root, 'office:body')[0]);
  return bracket(descendants(root, 'chart:chart').length > 0 ? 'chart' : 'embedded object', text);
}

/** Levels count from 1. */
function depthOf(level: string | undefined): number {
  return Math.min(Math.max(Number(level) || 1, 1), MAX_LIST_DEPTH) - 1;
}

function repeats(value: string | undefined): number {
  return Math.min(Math.max(Number(value) || 1, 1), MAX_REPEATS);
}
