import { beforeAll, describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { convert, corpusRoot as root, filesIn, readWhole, withoutMarks, wordsOf } from '../support/corpus.js';
import { tempFolder } from '../support/folders.js';
import { connect } from '../support/server.js';

const TIME_LIMIT = 180_000;
const TEXT = 'txt:Text (encoded):UTF8';

/**
 * Where LibreOffice is wrong: it leaves the font Symbol as codes, runs the cells of one table together, and on reading
 * these lists from RTF gives other numbers than it wrote.
 */
const REFERENCE_FAULTS =
  /(docx-symbols|pan-unicode)\.|table_gridbefore\.doc|lists_(level_override|restart_8367|sublist_reset)\.rtf/;

/** Writes one message in several encodings, and prints what Python reads from these and from the files it is given. */
const PYTHON = `
import email, email.policy, json, sys
from email.message import EmailMessage
folder, *files = sys.argv[1:]
for charset, text in {'utf-8': 'Café 請求書 €5', 'iso-8859-1': 'Grüße, £6,755', 'koi8-r': 'Счёт 120', 'iso-2022-jp': '請求書 5000円'}.items():
    for transfer in ['base64', 'quoted-printable', '8bit']:
        message = EmailMessage()
        message['Subject'] = ' '.join([text] * 9)
        message.set_content(' '.join([text] * 30), charset=charset, cte=transfer)
        message.add_attachment(text, filename=text + '.txt')
        files.append(f'{folder}/{charset}-{transfer}.eml')
        open(files[-1], 'wb').write(bytes(message))
def read(file):
    message = email.message_from_binary_file(open(file, 'rb'), policy=email.policy.default)
    attachments = [[part.get_filename(), part.get_payload(decode=True).decode()] for part in message.iter_attachments()]
    return dict(file=file, subject=message['Subject'], body=message.get_body().get_content(), attachments=attachments)
print(json.dumps([read(file) for file in files]))`;

(root ? describe : describe.skip)('beside other programs', () => {
  let server, folder, sources;
  const read = (file) => readWhole(server, file);
  /** The words of `theirs` that `text` lacks, each as often as it is lacking. */
  function missingFrom(text, theirs) {
    const ours = wordsOf(text);
    return theirs.filter((word) => !ours.includes(word) || !ours.splice(ours.indexOf(word), 1));
  }
  const plain = (text) => withoutMarks(text, /^(image|drawing|comment)/);

  beforeAll(async () => {
    folder = tempFolder();
    server = await connect([root, folder]);
    sources = [...filesIn('corpus/docx', '.docx'), ...filesIn('cases', '.docx')];
  });

  test.each(['doc', 'odt', 'rtf'])(
    'a .%s has the words and numbers that LibreOffice reads in it, and its marks',
    async (extension) => {
      const copyOf = convert(sources, extension, folder);
      const files = sources.map(copyOf);
      for (const file of filesIn('corpus/other', `.${extension}`)) {
        files.push(path.join(folder, `original-${path.basename(file)}`));
        copyFileSync(file, files.at(-1));
      }
      const textOf = convert(files, TEXT);
      const differences = {};
      let compared = 0;
      for (const file of files) {
        const theirs = wordsOf(readFileSync(textOf(file), 'utf8'));
        const missing = missingFrom(plain(await read(file)), theirs);
        if (missing.length > 0 && !REFERENCE_FAULTS.test(file)) differences[path.basename(file)] = missing.join(' ');
        compared += theirs.length;
      }
      expect(differences).toEqual({});
      expect(compared).toBeGreaterThan(3000);

      for (const [name, piece] of [
        ['symbols', '50 µg daily.\nStore at -20 °C.\nGap 5±2 mm\n☑ Approved ☐ Declined'],
        ['grid-before', '| | 2024 | 2025 |'],
        ['hidden-text', '[hidden: 900]750'],
        ['numbering', '1.1.1 Deep\n1.2 Next'],
        ['links-authors', '<https://example.com/rota>[^footnote 1]'],
        ['links-authors', '[comment by Mira Holt: Too soon.]'],
        ['form-ticks', extension === 'rtf' ? '[check box: state not stored] Yes' : '☒ Yes ☐ No\nPlan: Family'],
      ]) {
        expect(await read(copyOf(`docx-${name}`))).toContain(piece);
      }
    },
    TIME_LIMIT,
  );

  test(
    'an EPUB has the words and numbers that Python reads in its pages',
    async () => {
      const files = [...sources.map(convert(sources, 'epub', folder)), ...filesIn('corpus/other', '.epub')];
      const script = `
import json, sys, zipfile, xml.etree.ElementTree as tree
def text(element):
    gap = '' if element.tag.endswith(('}span', '}a')) else ' '
    return gap + (element.text or '') + ''.join(text(child) + (child.tail or '') for child in element) + gap
def read(book):
    pages = [name for name in book.namelist() if name.endswith('.xhtml') and not name.endswith('toc.xhtml')]
    return ' '.join(text(tree.fromstring(book.read(name)).find('{*}body')) for name in pages)
print(json.dumps([read(zipfile.ZipFile(file)) for file in sys.argv[1:]]))`;
      const theirs = JSON.parse(execFileSync('python3', ['-c', script, ...files], { encoding: 'utf8' })).map(wordsOf);
      const missing = [];
      for (const [index, file] of files.entries()) missing.push(...missingFrom(plain(await read(file)), theirs[index]));
      // The numbers of two endnotes touch their first words, as they do on the page: `^iA` and `^iiFin`.
      expect(missing.filter((word) => !['i', 'A', 'ii', 'Fin'].includes(word))).toEqual([]);
      expect(theirs.flat().length).toBeGreaterThan(3000);
    },
    TIME_LIMIT,
  );

  test.each(['ppt', 'odp'])(
    'each slide of a .%s has the words and numbers of the PPTX that it was made from',
    async (extension) => {
      const decks = filesIn('corpus/other', '.pptx');
      const copyOf = convert(decks, extension, folder);
      const slidesOf = async (file) =>
        (await read(file))
          .split(/^--- slide \d+ of \d+ ---$/m)
          .slice(1)
          .map((slide) => withoutMarks(slide.split(/^--- /m)[0], /^(image|drawing|chart|as above)/));
      for (const deck of decks) {
        const [theirs, ours] = [await slidesOf(deck), await slidesOf(copyOf(deck))];
        expect(theirs.length).toBeGreaterThan(2);
        expect(theirs.map((slide, index) => missingFrom(ours[index], wordsOf(slide)))).toEqual(ours.map(() => []));
      }
    },
    TIME_LIMIT,
  );

  test("mail has the subject, body and attachments that Python's email reads", async () => {
    const files = [...filesIn('corpus/other', '.eml'), ...filesIn('cases', '.eml')];
    const messages = JSON.parse(execFileSync('python3', ['-c', PYTHON, folder, ...files], { encoding: 'utf8' }));
    expect(messages).toHaveLength(files.length + 12);
    for (const { file, subject, body, attachments } of messages) {
      const text = await read(file);
      expect(text).toContain(`Subject: ${subject}\n\n${body.trim()}`);
      for (const [entry, content] of attachments) {
        expect(text).toContain(entry);
        expect(await server.ok('read_file', { path: file, entry })).toContain(content.trim());
      }
    }
  });
});
