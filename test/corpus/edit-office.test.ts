import { beforeAll, describe, expect, test } from '@jest/globals';
import { copyFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { convert, corpusRoot as root, filesIn, readWhole } from '../support/corpus.js';
import { tempFolder } from '../support/folders.js';
import { membersOf } from '../support/office.js';
import { connect } from '../support/server.js';

const TIME_LIMIT = 600_000;
const SUFFIX = 'Qzx';
const MAX_TRIES = 20;
/** LibreOffice shows the tracked changes after a drop cap as plain text. */
const REFERENCE_FAULT = 'pan-drop_cap.docx';
const WITHOUT_TEXT = ['mam-empty.docx', 'mam-tiny-picture.docx'];

(root ? describe : describe.skip)('edited files in LibreOffice', () => {
  let folder, server;
  beforeAll(async () => {
    folder = tempFolder();
    server = await connect([folder]);
  });

  /** By file: the word that an earlier test could change, which saves going through the refused ones again. */
  const accepted = new Map();

  /** Lengthens one word of a copy: the first that is not refused, from the middle on or else from the start. Gives nothing if all are. */
  async function editCopy(file, prefix, options) {
    const copy = path.join(folder, prefix + path.basename(file));
    copyFileSync(file, copy);
    const text = await readWhole(server, copy);
    const words = [...text.matchAll(/\p{L}+/gu)];
    const candidates = [words.length >> 1, 0].flatMap((at) => words.slice(at, at + MAX_TRIES));
    for (const match of accepted.has(file) ? [accepted.get(file), ...candidates] : candidates) {
      const { 0: word, index } = match;
      const oldText = text.slice(Math.max(0, index - 200), index).toWellFormed() + word;
      const edits = [{ oldText, newText: oldText + SUFFIX }];
      if ((await server.call('edit_file', { path: copy, edits, ...options })).isError) continue;
      accepted.set(file, match);
      return { file, copy, word };
    }
    return undefined;
  }

  async function editAll(files, prefix, options) {
    const edited = [];
    for (const file of files) edited.push((await editCopy(file, prefix, options)) ?? { file });
    for (const { file, copy } of edited.filter(({ copy }) => copy)) {
      const [before, after] = [file, copy].map((name) => membersOf(readFileSync(name)));
      expect(Object.keys(after)).toEqual(Object.keys(before));
      const changed = Object.keys(after).filter((name) => !after[name].equals(before[name]));
      expect(changed.length).toBeGreaterThan(0);
      for (const name of changed) expect(after[name].toString()).toContain(SUFFIX);
    }
    return edited;
  }

  /** The body, page styles and formatting of a flat OpenDocument file, without the ids that each export makes up. */
  const contentOf = (file) =>
    readFileSync(file, 'utf8')
      .replace(/^[^]*?<office:automatic-styles>/, '')
      .replace(/<office:binary-data>[^<]*|<office:meta>[^]*?<\/office:meta>|<text:soft-page-break\/>/g, '')
      .replace(/(style:font-name[\w-]*="[^"]*?)\d+"/g, '$1"')
      .replace(/ (xml:id|text:(id|change-id|continue-list)|draw:id|office:name)="[^"]*"/g, '');

  test.each([
    ['DOCX', 'corpus/docx', '.docx', 'fodt'],
    ['PPTX', 'corpus/other', '.pptx', 'fodp'],
  ])(
    'a %s has that one change and no other',
    async (_, source, extension, filter) => {
      const all = await editAll(filesIn(source, extension), 'edited-', { trackChanges: false });
      const edited = all.filter(({ copy }) => copy);
      expect(all.filter(({ copy }) => !copy).map(({ file }) => path.basename(file))).toEqual(
        extension === '.docx' ? WITHOUT_TEXT : [],
      );
      const copyOf = convert(
        edited.flatMap(({ file, copy }) => [file, copy]),
        filter,
      );
      const faults = [];
      for (const { file, copy, word } of edited) {
        const [before, after] = [file, copy].map((name) => contentOf(copyOf(name)));
        const name = path.basename(file);
        // The export's text leaves out equations, and so perhaps the word before the change.
        const hasEquations = Object.values(membersOf(readFileSync(file))).some((part) => part.includes('<m:oMath>'));
        const isInPlace = after.replace(/<[^>]*>/g, '').includes(hasEquations ? SUFFIX : word + SUFFIX);
        if (!isInPlace) faults.push(`${name} lacks the change`);
        const rest = after.replaceAll(SUFFIX, '');
        if (rest === before) continue;
        const at = rest.split('').findIndex((unit, index) => unit !== before[index]);
        faults.push(`${name} has ${rest.slice(at - 60, at + 60)} for ${before.slice(at - 60, at + 60)}`);
      }
      expect(faults).toEqual([]);
    },
    TIME_LIMIT,
  );

  test(
    'a tracked change is one in LibreOffice too',
    async () => {
      const files = filesIn('corpus/docx', '.docx').filter((file) => path.basename(file) !== REFERENCE_FAULT);
      const all = await editAll(files, 'tracked-', { trackChanges: true });
      const copies = all.flatMap(({ copy }) => copy ?? []);
      const copyOf = convert(copies, 'fodt');
      const isTracked = (xml) =>
        xml.includes(SUFFIX) && /<text:insertion>\s*<office:change-info>\s*<dc:creator>Pegboard/.test(xml);
      expect(copies.filter((copy) => !isTracked(readFileSync(copyOf(copy), 'utf8')))).toEqual([]);
      expect(copies.length).toBeGreaterThan(0.9 * all.length);
    },
    TIME_LIMIT,
  );
});
