import { listOfAtMost, quote } from '../../../core/text.js';
import { escapeXml, parseTree, type LocatedElement, type Splice } from '../../office/edit/tree.js';
import { relationshipsPartOf } from '../../office/office.js';
import { cellCount, cellName, rangeOf } from '../../sheets/sheet.js';
import type { PartEdits } from './part-edits.js';
import { MAX_NAMES } from './report.js';
import { readCell, type Workbook } from './workbook.js';
import { writesIn } from './writable.js';
import { isBlank, type Writes } from './writes.js';

const WEB_ADDRESS = /^(https?:\/\/|www\.)[^\s\p{C}"<>]+$/iu;
const MAIL_ADDRESS = /^(mailto:)?[\p{L}\p{N}._+'-]+@[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)+$/iu;

/**
 * Keeps the links of written cells true to their text, and returns notes on them. A link follows a new address, goes
 * with a cleared cell, and stays under a new label.
 */
export async function updateLinks(writes: Writes, book: Workbook, parts: PartEdits): Promise<string[]> {
  const { part, worksheet, relationships } = book.sheets[book.target]!;
  const list = worksheet!.root.child('hyperlinks');
  if (!list) return [];
  const targets = new Map(relationships.map(({ id, target }) => [id, target]));
  const uses = new Map<string | undefined, number>();
  for (const { attributes } of list.children) uses.set(attributes.id, (uses.get(attributes.id) ?? 0) + 1);
  const outcomes = { changed: [] as string[], removed: [] as string[], kept: [] as string[] };
  const splices: Splice[] = [];
  /** By a relationship's id: its new target, or nothing to remove it. */
  const newTargets = new Map<string, string | undefined>();

  for (const link of list.children) {
    const { ref, id = '', location } = link.attributes;
    const range = rangeOf(ref);
    const target = (targets.get(id) ?? '') + (location ? `#${location}` : '');
    const isOwn = targets.has(id) && uses.get(id) === 1;
    for (const write of writesIn(writes, range)) {
      const name = cellName(write.row, write.column);
      const old = (await readCell(worksheet!.cells(write.row).get(write.column)?.with({}), book))?.text ?? '';
      const text = typeof write.value === 'string' ? write.value.trim() : '';
      if (old ? text === old && !addressOf(text) : isBlank(write)) continue;
      if (text && bare(text) === bare(target)) continue;
      const address = addressOf(text);
      // Such as a mail address that leads to the person's page.
      const ledElsewhere = addressOf(old) !== undefined && !loose(target).startsWith(loose(old));
      const isStale = isBlank(write) || (address !== undefined && !ledElsewhere);
      if (!isStale || cellCount(range) > 1) {
        outcomes.kept.push(`${name} to ${quote(target)}`);
        continue;
      }
      const follows = isOwn && address !== undefined;
      if (isOwn) newTargets.set(id, address);
      const stripped = link.with({ location: undefined, display: undefined, tooltip: undefined });
      splices.push(link.replacedBy(follows ? stripped : ''));
      outcomes[follows ? 'changed' : 'removed'].push(name);
    }
  }
  // The schema allows no empty list.
  if (outcomes.removed.length === list.children.length) parts.replace(part, list, '');
  else if (splices.length > 0) parts.replace(part, list, list.with({}, list.contentWith(splices)));
  await setTargets(relationshipsPartOf(part), newTargets, book, parts);

  const note = (start: string, names: string[]): string[] =>
    names.length > 0 ? [`${start}: ${listOfAtMost(names, MAX_NAMES)}.`] : [];
  return [
    ...note('The link now leads to the new address', outcomes.changed),
    ...note('The old link is removed', outcomes.removed),
    ...note('The old link stays', outcomes.kept),
  ];
}

/** The target that a spreadsheet program gives a typed address. */
function addressOf(text: string): string | undefined {
  if (WEB_ADDRESS.test(text)) return text.replace(/^www\./i, 'https://$&');
  return MAIL_ADDRESS.test(text) ? text.replace(/^(mailto:)?/i, 'mailto:') : undefined;
}

function bare(address: string): string {
  return address.replace(/^(mailto:|https?:\/\/)|\/$/gi, '');
}

/** A cell may show its link's address in other letter case, or with a "www." that the link lacks. */
function loose(address: string): string {
  return bare(address.toLowerCase()).replace(/^www\./, '');
}

async function setTargets(
  part: string,
  targets: Map<string, string | undefined>,
  { file }: Workbook,
  parts: PartEdits,
): Promise<void> {
  const relationships: LocatedElement[] = targets.size > 0 ? parseTree(await file.xml(part)).children : [];
  for (const relationship of relationships) {
    const { Id: id = '' } = relationship.attributes;
    if (!targets.has(id)) continue;
    const target = targets.get(id);
    parts.replace(part, relationship, target ? relationship.with({ Target: escapeXml(target) }) : '');
  }
}
