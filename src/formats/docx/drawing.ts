import { isOn, type XmlElement } from '../office/element.js';
import { altText, graphicMark, type References } from '../office/graphics.js';
import { bracket, oneLine } from '../office/marks.js';

/** Whether a drawing is placed on the page, and not between two characters of its paragraph. */
export function isFloating(drawing: XmlElement): boolean {
  return drawing.children.some(
    ({ name, attributes }) => name === 'anchor' || /position:\s*absolute/.test(attributes.style ?? ''),
  );
}

/** The marks for what a drawing holds, whether it is DrawingML or the older VML. `textOf` reads a text box. */
export function drawingText(drawing: XmlElement, references: References, textOf: (box: XmlElement) => string): string {
  if (drawing.name === 'object') {
    const program = drawing.child('OLEObject')?.attributes.ProgID ?? drawing.child('control')?.attributes.name;
    if (program) return bracket('embedded object', program);
  }
  const properties = drawing.children[0]?.child('docPr');
  const marksIn = (element: XmlElement, alt: string): string[] => {
    switch (element.name) {
      case 'txbxContent': {
        const text = textOf(element);
        return text ? [bracket('text box', text)] : [];
      }
      case 'textpath':
        return element.attributes.string ? [bracket('text box', oneLine(element.attributes.string))] : [];
      case 'pic':
        return [bracket('image', alt || altText(element.child('nvPicPr', 'cNvPr')))];
      case 'imagedata':
        return [bracket('image', alt || altText(element))];
      case 'txSp': {
        const texts = element.descendants('t').map(({ text }) => text);
        return [bracket('text box', texts.join(''))];
      }
    }
    const graphic = /^graphic(Data|Frame)$/.test(element.name) && graphicMark(element, references);
    if (graphic) return [graphic];
    // A group's description is not that of each picture in it.
    const inherited = /^(wgp|wpc|group)$/.test(element.name) ? '' : element.attributes.alt || alt;
    return element.children.flatMap((child) => marksIn(child, inherited));
  };
  const alt = altText(properties ?? drawing.child('shape'));
  const isRule = drawing.child('rect')?.attributes.hr !== undefined;
  const text = marksIn(drawing, alt).join('\n') || (isRule ? '---' : bracket('drawing', alt));
  return isOn(properties?.attributes.hidden) ? bracket('hidden', text) : text;
}
