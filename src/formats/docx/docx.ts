import type { DocumentPart, InputFile } from '../format.js';
import { OfficeFile, type Relationship } from '../office/office.js';
import { walkXml } from '../office/xml.js';
import { labellerFor, type Labeller } from './numbering.js';

/** What tracked changes took away, tab stops, and the second copy of a text box that is kept for old programs. */
const SKIPPED = ['del', 'moveFrom', 'pPrChange', 'rPrChange', 'tabs', 'Fallback'];
const CHARACTERS = new Map([
  ['tab', '\t'],
  ['ptab', '\t'],
  ['br', '\n'],
  ['cr', '\n'],
  ['noBreakHyphen', '-'],
]);
/** The parts that follow the body, by their type of relation. */
const APPENDICES = ['footnotes', 'endnotes', 'comments', 'header', 'footer'];
const MAX_COLUMNS = 64;
/** LibreOffice saves some superscripts as a position. A smaller one only adjusts the line. */
const RAISED_HALF_POINTS = 5;

/** What a run's format adds to its meaning. Without marks, 10³ would read as 103, and a struck-out price as the price. */
interface RunFormat {
  raised?: boolean;
  struck?: boolean;
}

interface Style {
  heading?: number;
  list?: string;
  level?: number;
}

interface Rules {
  styles: Map<string, Style>;
  label: Labeller;
  relations: Relationship[];
}

/** A line for each paragraph or table row, with Markdown's marks for headings, tables and notes. */
export async function* readParts({ bytes, shown }: InputFile): AsyncGenerator<DocumentPart> {
  const file = await OfficeFile.open(bytes, shown);
  const { part, relations } = await file.main();
  const partsOf = (wanted: string): Promise<string[]> =>
    Promise.all(relations.filter(({ type }) => type === wanted).map(({ target }) => file.xml(target)));
  const [[styles = '<none/>'], [numbering = '<none/>']] = [await partsOf('styles'), await partsOf('numbering')];
  const rules = { styles: stylesIn(styles), label: labellerFor(numbering), relations };

  const body = await file.xml(part);
  if (!/<(\w+:)?body\b/.test(body)) throw new Error('it holds another kind of Office document');
  yield { text: textOf(body, rules) };
  for (const type of APPENDICES) {
    const texts = (await partsOf(type)).map((xml) => textOf(xml, { ...rules, relations: [] }));
    const text = [...new Set(texts)].filter(Boolean).join('\n');
    if (text) yield { location: { unit: 'section', name: type }, text };
  }
}

function stylesIn(xml: string): Map<string, Style> {
  const styles = new Map<string, Style>();
  let style: Style = {};
  walkXml(xml, {
    open(name, attribute) {
      const value = attribute('val') ?? '';
      if (name === 'style') styles.set(attribute('styleId') ?? '', (style = {}));
      // These names are English in every language's Word.
      else if (name === 'name') style.heading = /^title$/i.test(value) ? 1 : Number(/^heading (\d)$/i.exec(value)?.[1]);
      else if (name === 'numId') style.list = value;
      else if (name === 'ilvl') style.level = Number(value);
    },
  });
  return styles;
}

function textOf(xml: string, { styles, label, relations }: Rules): string {
  // Both nest: a cell holds paragraphs and tables, and a paragraph holds text boxes.
  const blocks: string[][] = [[]];
  const paragraphs: (Style & { text: string; lastFormat?: RunFormat })[] = [];
  const links = new Map(relations.map(({ id, target }) => [id, target]));
  const spans = new WeakMap<string[], number>();
  let link: string | undefined;
  let format: RunFormat = {};
  const write = (text: string): void => {
    if (paragraphs.length > 0) paragraphs.at(-1)!.text += text;
  };
  const writeRun = (text: string): void => {
    const paragraph = paragraphs.at(-1) ?? { text: '' };
    paragraph.text = appendRun(paragraph.text, text, format, paragraph.lastFormat ?? {});
    paragraph.lastFormat = format;
  };
  const endBlock = (finish: (parts: string[]) => string): void => {
    const parts = blocks.pop()!;
    blocks.at(-1)!.push(finish(parts));
  };

  const open = (name: string, attribute: (name: string) => string | undefined): void => {
    const paragraph = paragraphs.at(-1) ?? { text: '' };
    const note = /^(footnote|endnote|comment)(Reference)?$/.exec(name);
    applyRunProperty(format, name, attribute);
    if (name === 'p') paragraphs.push({ text: '' });
    else if (name === 'r') format = {};
    else if (name === 'tr' || name === 'tc') blocks.push([]);
    else if (name === 'pStyle') Object.assign(paragraph, styles.get(attribute('val') ?? ''));
    else if (name === 'numId') paragraph.list = attribute('val');
    else if (name === 'ilvl') paragraph.level = Number(attribute('val'));
    else if (name === 'hyperlink') link = links.get(attribute('id') ?? '');
    else if (name === 'gridSpan') spans.set(blocks.at(-1)!, Math.min(MAX_COLUMNS, Number(attribute('val'))));
    else if (note?.[2]) write(`[^${note[1]} ${attribute('id')}]`);
    else if (note) blocks.push([`[^${name} ${attribute('id')}]:`]);
    else write(CHARACTERS.get(name) ?? '');
  };
  const close = (name: string): void => {
    if (name === 'p') {
      const { text, heading, list, level = 0 } = paragraphs.pop()!;
      const marks = (heading ? `${'#'.repeat(heading)} ` : '') + (list ? label(list, level) : '');
      if (text.trim()) blocks.at(-1)!.push(marks + text);
    } else if (name === 'tc') endBlock((parts) => cellOf(parts, spans.get(parts)));
    else if (name === 'tr') endBlock((cells) => `| ${cells.join(' | ')} |`);
    else if (name === 'hyperlink' && link && !paragraphs.at(-1)?.text.endsWith(link)) write(` <${link}>`);
    else if (/^(footnote|endnote|comment)$/.test(name)) {
      endBlock((parts) => (parts.length > 1 ? parts.map((part) => part.trim()).join(' ') : ''));
    }
  };
  walkXml(xml, { open, close, text: (text, parent) => parent === 't' && writeRun(text) }, SKIPPED);
  return blocks[0]!.filter(Boolean).join('\n');
}

/** A merged cell is followed by empty ones, so that those after it stay under their headings. */
function cellOf(paragraphs: string[], span = 1): string {
  return paragraphs.join(' ').replaceAll('\n', ' ').replaceAll('|', '\\|') + ' |'.repeat(Math.max(0, span - 1));
}

/** Updates `format` if the element is a run property that matters. */
function applyRunProperty(format: RunFormat, name: string, attribute: (name: string) => string | undefined): void {
  if (name === 'vertAlign') format.raised ||= attribute('val') === 'superscript';
  else if (name === 'position') format.raised ||= Number(attribute('val')) >= RAISED_HALF_POINTS;
  else if (name === 'strike' || name === 'dstrike') format.struck ||= !/^(0|false|off)$/.test(attribute('val') ?? '');
}

/** A paragraph's text with a run's after it. Word splits runs anywhere, so a mark goes on from the `previous` one. */
function appendRun(before: string, text: string, format: RunFormat, previous: RunFormat): string {
  const piece = format.raised && !previous.raised && /^[-+−]?\d|^[-+−]$/.test(text) ? `^${text}` : text;
  if (!format.struck) return before + piece;
  return previous.struck && before.endsWith('~~') ? `${before.slice(0, -2)}${piece}~~` : `${before}~~${piece}~~`;
}
