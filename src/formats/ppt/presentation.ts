import { CompoundFile } from '../compound-file.js';
import { encryptedError, type InputFile } from '../format.js';
import { linkTo, type Mark } from '../office/marks.js';
import { child, children, findAll, paddedText, recordAt, stringIn, TYPE, type PptRecord } from './records.js';

// Byte offsets of fields in the CurrentUserAtom, the UserEditAtom and the SlidePersistAtom of [MS-PPT].
const CURRENT_USER = { token: 12, newestEdit: 16 };
const EDIT = { previousEdit: 8, directory: 12, document: 16 };
const SLIDE_ID_AT = 12;
const ENCRYPTED_TOKEN = 0xf3d1c4df;
const LIST = { slides: 0, masters: 1, notes: 2 };
const FONT_NAME_BYTES = 64;

/** A slide, a master or a page of notes. */
export interface Slide {
  /** Absent if the file is damaged. */
  record?: PptRecord;
  id: number;
  /** The records of each placeholder's text, which is stored in the list of slides and not with its shape. */
  outline: PptRecord[][];
}

export interface Presentation {
  document: PptRecord;
  slides: Slide[];
  masters: Slide[];
  /** By id. */
  notes: Map<number, Slide>;
  fonts: string[];
  /** By id. */
  links: Map<number, Mark>;
}

export function openPresentation({ bytes, shown }: InputFile): Presentation {
  const file = new CompoundFile(bytes);
  const user = file.stream('Current User');
  if (user.readUInt32LE(CURRENT_USER.token) === ENCRYPTED_TOKEN) throw encryptedError(shown);
  const stream = file.stream('PowerPoint Document');
  const newestEdit = user.readUInt32LE(CURRENT_USER.newestEdit);
  const objects = currentObjects(stream, newestEdit);
  const document = objects.get(recordAt(stream, newestEdit).body.readUInt32LE(EDIT.document));
  if (!document) throw new Error('it holds no presentation');

  const links: Presentation['links'] = new Map();
  for (const link of findAll(document, TYPE.hyperlink)) {
    const address = stringIn(link, 1);
    if (address) links.set(child(link, TYPE.hyperlinkAtom)?.body.readUInt32LE() ?? 0, linkTo(address));
  }
  return {
    document,
    slides: slidesIn(document, LIST.slides, objects),
    masters: slidesIn(document, LIST.masters, objects),
    notes: new Map(slidesIn(document, LIST.notes, objects).map((page) => [page.id, page])),
    fonts: findAll(document, TYPE.fontEntity).map(({ body }) => paddedText(body.subarray(0, FONT_NAME_BYTES))),
    links,
  };
}

/** A save may only append to the file. The chain of edits, newest first, says which copy of each object is current. */
function currentObjects(stream: Buffer, newestEdit: number): Map<number, PptRecord> {
  const objects = new Map<number, PptRecord>();
  for (let at = newestEdit, later = Infinity; at > 0 && at < later;) {
    const edit = recordAt(stream, at).body;
    for (const [id, offset] of directoryEntries(recordAt(stream, edit.readUInt32LE(EDIT.directory)).body)) {
      if (!objects.has(id) && offset + 8 <= stream.length) objects.set(id, recordAt(stream, offset));
    }
    [later, at] = [at, edit.readUInt32LE(EDIT.previousEdit)];
  }
  return objects;
}

/** A directory has runs of offsets. Each follows 20 bits for its first id and 12 for its length. */
function* directoryEntries(directory: Buffer): Generator<[id: number, offset: number]> {
  for (let at = 0; at < directory.length; at += 4) {
    const run = directory.readUInt32LE(at);
    for (let index = 0; index < run >>> 20; index++) yield [(run & 0xfffff) + index, directory.readUInt32LE((at += 4))];
  }
}

function slidesIn(document: PptRecord, instance: number, objects: Map<number, PptRecord>): Slide[] {
  const list = children(document).find((record) => record.type === TYPE.slideList && record.instance === instance);
  const slides: Slide[] = [];
  for (const record of list ? children(list) : []) {
    const { type, body } = record;
    if (type === TYPE.slidePersist) {
      slides.push({ record: objects.get(body.readUInt32LE()), id: body.readUInt32LE(SLIDE_ID_AT), outline: [] });
    } else if (type === TYPE.textHeader) slides.at(-1)?.outline.push([record]);
    else slides.at(-1)?.outline.at(-1)?.push(record);
  }
  // Each atom of numbering follows one that names its slide and its placeholder.
  const byId = new Map(slides.map((slide) => [slide.id, slide]));
  const entries = findAll(document, TYPE.outlineNumbering).flatMap(children);
  for (const [index, { type, instance, body }] of entries.entries()) {
    if (type !== TYPE.numbering)
      byId.get(body.readUInt32LE())?.outline[instance]?.push(...entries.slice(index + 1, index + 2));
  }
  return slides;
}
