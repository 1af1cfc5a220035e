import { selectPages, type DocumentPart, type InputFile, type PartOptions } from '../format.js';
import { bracket } from '../office/marks.js';
import { commentMark, TextBuilder } from '../text-builder.js';
import { openPresentation, type Presentation, type Slide } from './presentation.js';
import { child, children, findAll, stringIn, TYPE, type PptRecord } from './records.js';
import { writeShapes } from './shapes.js';

// Byte offsets in the SlideAtom and the SlideShowSlideInfoAtom of [MS-PPT].
const NOTES_ID_AT = 16;
const SHOW_FLAGS_AT = 10;
const IS_HIDDEN = 0x04;
const COMMENT_STRING = { author: 0, text: 1 };

export function* readParts(file: InputFile, { pages }: PartOptions): Generator<DocumentPart> {
  const presentation = openPresentation(file);
  for (const number of selectPages(pages, presentation.slides.length, file.shown, 'slide')) {
    yield readSlide(presentation, number);
  }
  const text = pages ? '' : mastersText(presentation);
  if (text) yield { location: { unit: 'section', name: 'slide masters' }, text };
}

function readSlide({ slides, notes, fonts, links }: Presentation, number: number): DocumentPart {
  const textOf = ({ record, outline }: Slide, slideNumber: string): string => {
    if (!record) throw new Error(`its slide ${number} is missing`);
    const out = new TextBuilder();
    writeShapes(out, record, { outline, slideNumber, fonts, links });
    for (const comment of findAll(record, TYPE.comment)) {
      out.write(commentMark(stringIn(comment, COMMENT_STRING.text), stringIn(comment, COMMENT_STRING.author)));
    }
    return out.finish();
  };
  const slide = slides[number - 1]!;
  const text = textOf(slide, String(number));
  const record = slide.record!;
  const notesPage = notes.get(child(record, TYPE.slideAtom)?.body.readUInt32LE(NOTES_ID_AT) ?? 0);
  const spoken = notesPage && textOf(notesPage, '');
  const showFlags = child(record, TYPE.slideShowInfo)?.body.readUInt16LE(SHOW_FLAGS_AT) ?? 0;
  return {
    location: { unit: 'slide', number, total: slides.length },
    text: [text, ...footersOf(record), spoken && bracket('notes', spoken)].filter(Boolean).join('\n'),
    hidden: (showFlags & IS_HIDDEN) !== 0,
  };
}

/** The text that every slide repeats, with each line once. */
function mastersText({ document, masters, fonts, links }: Presentation): string {
  const out = new TextBuilder();
  for (const shape of masters.flatMap(({ record }) => (record ? findAll(record, TYPE.shape) : []))) {
    const isFixedText = child(shape, TYPE.textBox) && findAll(shape, TYPE.placeholder).length === 0;
    if (isFixedText) writeShapes(out, shape, { outline: [], slideNumber: '', fonts, links });
  }
  return [...new Set([...out.finish().split('\n'), ...footersOf(document)])].filter(Boolean).join('\n');
}

function footersOf(record: PptRecord): string[] {
  const footers = children(record).filter(({ type }) => type === TYPE.footers);
  return footers.flatMap((footer) =>
    ['date', 'header', 'footer'].flatMap((kind, index) => {
      const text = stringIn(footer, index);
      return text ? bracket(kind, text) : [];
    }),
  );
}
