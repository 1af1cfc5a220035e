import path from 'node:path/posix';
import { DomUtils } from 'htmlparser2';
import { Appendices } from '../appendices.js';
import { encryptedError, selectPages, type DocumentPart, type InputFile, type PartOptions } from '../format.js';
import { bracket } from '../office/marks.js';
import { OfficeFile } from '../office/office.js';
import { descendants, elementsIn, parseRoot, type Element } from './elements.js';
import { objectMark, Story } from './story.js';
import { Styles } from './styles.js';

interface OpenDocument {
  body: Element;
  /** The root of `styles.xml`, which also holds headers, footers and slide masters. */
  common: Element | undefined;
  styles: Styles;
  /** The mark of each embedded object. */
  objects: Map<Element, string>;
}

/** Reads an OpenDocument text or presentation. */
export async function* readParts(file: InputFile, { pages }: PartOptions): AsyncGenerator<DocumentPart> {
  const document = await open(file);
  if (document.body.name === 'office:text') yield* textParts(document);
  else yield* presentationParts(document, pages, file.shown);
}

async function open({ bytes, shown }: InputFile): Promise<OpenDocument> {
  const file = await OfficeFile.open(bytes, shown);
  const parse = async (part: string): Promise<Element | undefined> =>
    file.has(part) ? parseRoot(await file.xml(part)) : undefined;
  const manifest = await parse('META-INF/manifest.xml');
  if (descendants(manifest, 'manifest:encryption-data').length > 0) throw encryptedError(shown);
  const [content, common] = [await parse('content.xml'), await parse('styles.xml')];
  const [body] = elementsIn(elementsIn(content, 'office:body')[0]);
  if (!body || !/^office:(text|presentation)$/.test(body.name)) throw new Error('it holds no text or presentation');

  const objects = new Map<Element, string>();
  for (const object of descendants(body, 'draw:object')) {
    objects.set(object, objectMark(await parse(path.join(object.attribs['xlink:href'] ?? 'none', 'content.xml'))));
  }
  return { body, common, styles: new Styles([common, content]), objects };
}

function* textParts({ body, common, styles, objects }: OpenDocument): Generator<DocumentPart> {
  const appendices = new Appendices();
  yield { text: new Story(body, styles, appendices, objects).textOf(body) };
  // The body's automatic styles may have the same names as those of headers and footers.
  const margins = new Story(body, new Styles([common]), appendices);
  for (const margin of descendants(common, 'style:master-page').flatMap((page) => elementsIn(page))) {
    const kind = /^\w+:(header|footer)/.exec(margin.name)?.[1] as 'header' | 'footer' | undefined;
    if (kind && margin.attribs['style:display'] !== 'false') appendices.add(kind, margins.textOf(margin));
  }
  yield* appendices.parts();
}

function* presentationParts(
  document: OpenDocument,
  pages: PartOptions['pages'],
  shown: string,
): Generator<DocumentPart> {
  const { body, styles, objects } = document;
  const story = new Story(body, styles, new Appendices(), objects);
  const slides = elementsIn(body, 'draw:page');
  for (const number of selectPages(pages, slides.length, shown, 'slide')) {
    const slide = slides[number - 1]!;
    story.slideNumber = '';
    const notes = elementsIn(slide, 'presentation:notes')
      .map((page) => story.textOf(page))
      .join('');
    story.slideNumber = String(number);
    yield {
      location: { unit: 'slide', number, total: slides.length },
      text: [story.textOf(slide), notes && bracket('notes', notes)].filter(Boolean).join('\n'),
      hidden: styles.property('drawing-page', slide.attribs['draw:style-name'], 'presentation:visibility') === 'hidden',
    };
  }
  story.slideNumber = '';
  const text = pages ? '' : mastersText(document, story);
  if (text) yield { location: { unit: 'section', name: 'slide masters' }, text };
}

/** The text that slides repeat, each once. */
function mastersText({ body, common }: OpenDocument, story: Story): string {
  const used = new Set(elementsIn(body, 'draw:page').map(({ attribs }) => attribs['draw:master-page-name']));
  const masters = descendants(common, 'style:master-page').filter(({ attribs }) => used.has(attribs['style:name']));
  const shapes = masters
    .flatMap((master) => elementsIn(master))
    .filter(({ name, attribs }) => name.startsWith('draw:') && !attribs['presentation:class']);
  const footers = ['date-time', 'header', 'footer'].flatMap((kind) => elementsIn(body, `presentation:${kind}-decl`));
  const texts = [
    ...shapes.map((shape) => story.textOf(shape)),
    ...footers.map((footer) => DomUtils.textContent(footer)),
  ];
  return [...new Set(texts)].filter(Boolean).join('\n');
}
