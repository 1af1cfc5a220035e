import { ToolError } from '../../core/errors.js';
import type { DocumentEditor } from '../format.js';
import { editOfficeText } from '../office/edit/edit.js';
import { mainRunProperties, protectedError, refusal, type MarkupWriter } from '../office/edit/markup.js';
import type { XmlPatch } from '../office/edit/patch.js';
import { escapeXml, parseTree, type LocatedElement } from '../office/edit/tree.js';
import { parseXml } from '../office/element.js';
import type { OfficeFile } from '../office/office.js';
import { MAX_LEVEL } from './text.js';

/** Half an inch, in EMU. */
const LEVEL_INDENT = 457_200;
const LINK = /^hlink/;
const ANIMATED = 'in a shape whose animation counts its paragraphs';

export const editText: DocumentEditor['editText'] = (file, format, edit) =>
  editOfficeText(file, format, edit, { prepare, textOf, lockOf, removalLockOf, canMove, isSetApart, createWriter });

async function prepare(file: OfficeFile, shown: string, trackChanges: boolean | undefined): Promise<boolean> {
  if (trackChanges)
    throw new ToolError('invalid_arguments', 'A PPTX file has no tracked changes.', 'Leave "trackChanges" out.');
  const presentation = parseXml(await file.xml((await file.main()).part));
  if (presentation.child('modifyVerifier')) throw protectedError(shown, 'write-protected with a password');
  return false;
}

function textOf(node: LocatedElement): string | undefined {
  return node.name === 't' ? node.text : node.name === 'br' ? '\n' : undefined;
}

function lockOf(node: LocatedElement): string | undefined {
  return node.closest('fld') && 'is the result of a field, which PowerPoint computes';
}

function removalLockOf(paragraph: LocatedElement): string | undefined {
  if (paragraph.allDescendants().some(({ name }) => name === 'm')) return 'is a paragraph that holds an equation';
  return isAnimatedByParagraph(paragraph) ? `is a paragraph ${ANIMATED}` : undefined;
}

function canMove(paragraph: LocatedElement): boolean {
  return !isAnimatedByParagraph(paragraph);
}

function isSetApart(leaf: LocatedElement): boolean {
  const properties = leaf.parent!.child('rPr');
  return !!properties?.child('hlinkClick') || !!parseFloat(properties?.attributes.baseline ?? '0');
}

/** An animation names paragraphs by their position, and would then show the wrong ones. */
function isAnimatedByParagraph(paragraph: LocatedElement): boolean {
  const id = paragraph.closest('sp')?.children[0]?.child('cNvPr')?.attributes.id;
  const timing = paragraph.ancestors().at(-1)!.allDescendants();
  return timing.some((node) => node.name === 'spTgt' && node.child('txEl') && node.attributes.spid === id);
}

function createWriter(patch: XmlPatch): MarkupWriter {
  return {
    changeText(leaves) {
      for (const [leaf, segments] of leaves) {
        const run = leaf.name === 'br' ? leaf : leaf.parent!;
        const text = segments.map(({ kind, text }) => (kind === 'deleted' ? '' : text)).join('');
        patch.replace(run, () => runsXml(run.prefix, run.child('rPr')?.xml ?? '', text));
      }
    },
    addText(paragraph, side, text) {
      const [properties, end] = [paragraph.child('pPr'), paragraph.child('endParaRPr')];
      const format = paragraph.child('r') ? formatOf(paragraph) : end?.without(LINK).replaceAll('endParaRPr', 'rPr');
      const runs = runsXml(paragraph.prefix, format ?? '', text);
      if (side === 'start' && properties) patch.insert(properties, 'after', runs);
      else if (side === 'end' && end) patch.insert(end, 'before', runs);
      else patch.insert(paragraph, side, runs);
    },
    addParagraphs(anchor, side, paragraphs) {
      if (isAnimatedByParagraph(anchor)) throw refusal(paragraphs[0]!.text, `would be a new paragraph ${ANIMATED}`);
      for (const { text, model, deeper } of paragraphs) {
        const properties = deeper ? demoted(model!, deeper) : (model?.child('pPr')?.xml ?? '');
        const content = properties + runsXml(anchor.prefix, formatOf(model ?? anchor), text);
        patch.insert(anchor, side, `<${anchor.tag}>${content}</${anchor.tag}>`);
      }
    },
    removeParagraph: (paragraph) => patch.replace(paragraph, () => ''),
  };
}

/** A paragraph's properties, some list levels down. A margin of its own would hide the level's. */
function demoted(paragraph: LocatedElement, levels: number): string {
  const properties = paragraph.child('pPr') ?? parseTree(`<${paragraph.prefix}pPr/>`);
  const { lvl = 0, marL } = properties.attributes;
  return properties.with({
    lvl: String(Math.min(MAX_LEVEL, Number(lvl) + levels)),
    marL: marL && String(Number(marL) + levels * LEVEL_INDENT),
  });
}

function formatOf(paragraph: LocatedElement): string {
  return mainRunProperties(paragraph)?.without(LINK) ?? '';
}

/** `a` is the namespace's prefix. A line break stands between runs. */
function runsXml(a: string, properties: string, text: string): string {
  return text.replace(/[^\n]+|\n/g, (piece) =>
    piece === '\n'
      ? `<${a}br>${properties}</${a}br>`
      : `<${a}r>${properties}<${a}t>${escapeXml(piece)}</${a}t></${a}r>`,
  );
}
