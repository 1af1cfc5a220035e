import { stripVTControlCharacters } from 'node:util';
import type { DocumentPart, InputFile } from './format.js';
import { htmlToText } from './html.js';
import { bracket } from './office/marks.js';
import { decodeText } from './text/decode.js';

/** Jupyter stores a text whole, or as its lines. */
type MultilineString = string | string[];

interface Output {
  text?: MultilineString;
  /** The same result in several forms, by MIME type. */
  data?: Record<string, MultilineString | undefined>;
  ename?: string;
  evalue?: string;
  traceback?: string[];
}

interface Cell {
  cell_type: string;
  source?: MultilineString;
  outputs?: Output[];
}

/** A part for each cell of a Jupyter notebook, with its outputs. */
export function* readParts({ bytes, shown }: InputFile): Generator<DocumentPart> {
  const cells = (JSON.parse(decodeText(bytes, shown)) as { cells?: Cell[] } | null)?.cells;
  if (!Array.isArray(cells)) throw new Error('it has no list of cells, as a notebook of format 4 has');
  for (const [index, { cell_type: type, source, outputs = [] }] of cells.entries()) {
    const texts = [joined(source), ...outputs.map((output) => `[output]\n${outputText(output)}`)];
    yield {
      location: { unit: 'section', name: `cell ${index + 1} of ${cells.length}, ${type}` },
      text: texts.map((text) => stripVTControlCharacters(text).trimEnd()).join('\n'),
    };
  }
}

function outputText({ text, data, ename, evalue, traceback }: Output): string {
  if (ename !== undefined) return traceback?.join('\n') || `${ename}: ${evalue}`;
  if (!data) return joined(text);
  const { 'text/html': html, 'text/markdown': markdown, 'text/latex': latex, 'text/plain': plain, ...others } = data;
  // Beside a richer form, the plain one is often only the object's class name.
  const shown = htmlToText(joined(html)) || joined(markdown ?? latex ?? plain);
  const marks = Object.keys(others).map((type) => bracket(type.startsWith('image/') ? 'image' : 'not shown', type));
  return [shown, ...marks].filter(Boolean).join('\n');
}

function joined(text: MultilineString = ''): string {
  return Array.isArray(text) ? text.join('') : text;
}
