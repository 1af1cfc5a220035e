import { beforeAll, describe, expect, test } from '@jest/globals';
import { diffArrays } from 'diff';
import { unzipSync } from 'fflate';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { convert, corpusRoot as root, filesIn, readWhole, withoutMarks, wordsOf } from '../support/corpus.js';
import { connect } from '../support/server.js';

const TIME_LIMIT = 180_000;

/** Words that LibreOffice has wrong. It leaves a character of the font Symbol as its code, which Word draws as ∨. */
const REFERENCE_FAULTS = { 'pan-unicode.docx': ['Ú'] };

(root ? describe : describe.skip)('beside LibreOffice', () => {
  let server;
  beforeAll(async () => {
    server = await connect([root]);
  });

  const read = (file) => readWhole(server, file);

  test(
    'a DOCX has every word and number in the same order, and no others outside marks and equations',
    async () => {
      const files = filesIn('corpus/docx', '.docx');
      const copyOf = convert(files, 'txt:Text (encoded):UTF8');
      const differences = [];
      let compared = 0;
      for (const file of files) {
        const name = path.basename(file);
        const theirs = wordsOf(readFileSync(copyOf(file), 'utf8')).filter(
          (word) => !REFERENCE_FAULTS[name]?.includes(word),
        );
        const [body] = (await read(file)).split(/^--- /m);
        const changes = (dropped, kind) =>
          diffArrays(theirs, wordsOf(withoutMarks(body, dropped))).flatMap((change) =>
            change[kind] ? change.value : [],
          );
        const missing = changes(/^(image|drawing|comment|reply|resolved)/, 'removed');
        // The export leaves out equations, and most text boxes.
        const hasEquations = Object.values(unzipSync(readFileSync(file))).some((part) =>
          Buffer.from(part).includes('<m:oMath>'),
        );
        const added =
          hasEquations || theirs.length === 0
            ? []
            : changes(/^(image|drawing|comment|reply|resolved|chart|diagram|embedded|text box|as above)/, 'added');
        if (missing.length + added.length > 0) differences.push({ name, missing, added });
        compared += theirs.length;
      }
      expect(differences).toEqual([]);
      expect(compared).toBeGreaterThan(3000);
    },
    TIME_LIMIT,
  );

  test(
    'each slide of a PPTX has every word and number that is printed on it',
    async () => {
      const files = filesIn('corpus/other', '.pptx');
      const copyOf = convert(files, 'pdf');
      const differences = [];
      let compared = 0;
      for (const file of files) {
        const slides = (await read(file)).split(/^--- slide \d+ of \d+ ---$/m).slice(1);
        const pages = execFileSync('pdftotext', ['-raw', copyOf(file), '-'], { encoding: 'utf8' })
          .split('\f')
          .slice(0, -1);
        expect(slides).toHaveLength(pages.length);
        for (const [index, page] of pages.entries()) {
          // A chart prints the scale of its axes, which is not in the file.
          const theirs = wordsOf(page.toLowerCase()).filter(
            (word) => !(slides[index].includes('[chart') && /^\d/.test(word)),
          );
          const ours = new Set(wordsOf(slides[index].toLowerCase()));
          // A narrow cell may wrap in the middle of a word.
          const forms = (word, at) => [word, theirs[at - 1] + word, word + theirs[at + 1]];
          const missing = theirs.filter((word, at) => !forms(word, at).some((form) => ours.has(form)));
          if (missing.length > 0) differences.push({ file, slide: index + 1, missing });
          compared += theirs.length;
        }
      }
      expect(differences).toEqual([]);
      expect(compared).toBeGreaterThan(200);
    },
    TIME_LIMIT,
  );

  test.each([
    ['equation', ['1/2', '10^3', '√(49)']],
    ['symbols', ['50 µg', '-20 °C', '5±2 mm', '☑ Approved ☐ Declined']],
    ['form-ticks', ['☒ Yes ☐ No', 'Plan: Family', '☒ Book the hall', '☐ Pay the band']],
    ['grid-before', ['| | 2024 | 2025 |']],
    ['hidden-text', ['[hidden: 900]750']],
    ['numbering', ['1.2 Next', '2. Fees\n3. Notice', '1. First\n2. Second', '(a) Red\n(b) Blue']],
    ['links-authors', ['<https://example.com/rota>[^footnote 1]', '<https://example.com/old>', 'by Mira Holt']],
    ['altchunk', ['The roof leaks in two places.']],
  ])('the case docx-%s', async (name, pieces) => {
    const text = await read(path.join(root, 'cases', `docx-${name}.docx`));
    for (const piece of pieces) expect(text).toContain(piece);
  });
});
