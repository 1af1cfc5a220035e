import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { linkSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { docx, paragraph } from '../../support/documents.js';
import { writeFiles } from '../../support/folders.js';
import { sharedServer } from '../../support/workspace.js';

const use = sharedServer();

describe('replace_in_files', () => {
  const replace = ({ ok }, oldText, newText, more) => ok('replace_in_files', { path: '.', oldText, newText, ...more });

  test('previews, then replaces plain text as typed, in the files that fit', async () => {
    const files = { 'a.md': 'A.me and A.me\n', 'in/b.md': 'Acme, A.me', 'c.txt': 'A.me', 'd.md': 'none' };
    const place = use(files);
    expect(await replace(place, 'A.me', '$1', { glob: '*.md', dryRun: true })).toMatch(
      /^Would make 3 replacements in 2 files, of 3 text files searched\.\n.*a\.md: 2\n {4}-A\.me and A\.me\n {4}\+\$1 and \$1\n/,
    );
    expect(place.contents()).toEqual(files);
    await replace(place, 'A.me', '$1', { glob: '*.md' });
    expect(place.contents()).toEqual({ ...files, 'a.md': '$1 and $1\n', 'in/b.md': 'Acme, $1' });
  });

  test.each(['NFC', 'NFD'])('replaces both forms of an accent, given in %s, and no other letter', async (form) => {
    const nfd = (text) => text.normalize('NFD');
    const place = use({ a: `Lê, ${nfd('Lê')}`, b: nfd('Lê\r\n'), c: 'Lế' });
    expect(await replace(place, 'Lê'.normalize(form), 'Lê Anh')).toMatch(/^Made 3 replacements in 2 files/);
    expect(place.contents()).toEqual({ a: 'Lê Anh, Lê Anh', b: 'Lê Anh\r\n', c: 'Lế' });
  });

  test('leaves a letter that only begins as the wanted one does, and converts a form on request', async () => {
    const nfd = (text) => text.normalize('NFD');
    const place = use({ a: nfd('Lê Lế 가 각'), b: nfd('é') });
    await replace(place, 'Lê', '1');
    await replace(place, '가', '2');
    await replace(place, nfd('é'), 'é');
    expect(place.contents()).toEqual({ a: nfd('1 Lế 2 각'), b: 'é' });
  });

  test.each([false, true])('names the files where the text is left with curly quotes (regex: %s)', async (regex) => {
    const place = use({ both: "O'Neil, O’Neil", curly: 'O’Neil', other: "“O'Neil”" });
    expect(await replace(place, "O'Neil", 'Lee', { regex })).toMatch(/curly quotes.* in 2 files \(.*both.*curly.*\)/);
    expect(place.contents()).toEqual({ both: 'Lee, O’Neil', curly: 'O’Neil', other: '“Lee”' });
    expect(await replace(place, "O'Neil", 'O’Neil', { regex })).not.toContain('Passed over');
    expect(await replace(place, 'O’Neil', 'Lee', { regex })).not.toContain('Passed over');
  });

  test('names the files where a pattern misses a decomposed accent', async () => {
    const place = use({ a: 'José', b: 'José'.normalize('NFD') });
    expect(await replace(place, 'Jos[éè]', 'Joe', { regex: true })).toMatch(/decomposed accents.* in 1 file \(.*b"?\)/);
  });

  test.each([false, true])('keeps encodings, marks and line endings (regex: %s)', async (regex) => {
    const forms = (text) => ({
      lf: Buffer.from(text),
      crlf: Buffer.from(text.replaceAll('\n', '\r\n')),
      bom: Buffer.from(`\ufeff${text}`),
      utf16: Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
      latin1: Buffer.from(text, 'latin1'),
    });
    const place = use(forms('é one\ntwo\nend\n'));
    const replaceLines = (more) => replace(place, 'one\ntwo', 'ü\n2\n3', { regex, ...more });
    expect(await replaceLines({ dryRun: true })).toMatch(/in 4 files.*1 file in another encoding.*latin1/s);
    await replaceLines({ encoding: 'windows-1252' });
    for (const [name, bytes] of Object.entries(forms('é ü\n2\n3\nend\n')))
      expect(readFileSync(place.at(name))).toEqual(bytes);
  });

  test.each([
    ['(\\d+)\\-(?<day>\\d+)', '$<day>.${1}0 $$ $&', '3-14', '14.30 $ 3-14'],
    ['\\bJosé\\b', 'X', 'José, Josée', 'X, Josée'],
    ['[\\w-]+@', '', 'Zoë-x@y', 'y'],
    ['^', '> ', 'a\r\nb\r\n', '> a\r\n> b\r\n'],
    [' +$', '', 'a \r\nb  \nc ', 'a\r\nb\nc'],
    ['\\r\\n', '\n', 'a\r\nb', 'a\nb'],
    ['[\\W_]+', '-', 'Zoë _ José', 'Zoë-José'],
    ['C:\\\\root\\nb', 'x\ny', 'C:\\root\r\nb\r\n', 'x\r\ny\r\n'],
    ['(?:a)', '\\1', 'a', '\\1'],
    ['(\\w+)/', '$1\\1', 'a/', 'a\\1'],
    ['(?i)acme', 'X', 'ACME Acme', 'X X'],
  ])('takes %s as a pattern', async (pattern, newText, before, after) => {
    const place = use({ a: before });
    await replace(place, pattern, newText, { regex: true });
    expect(place.contents()).toEqual({ a: after });
  });

  test('a pattern of plain characters does what the plain text does', async () => {
    const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 12 });
    const files = { ...fc.sample(textOf('a', 'é', '\n', '\r\n'), { seed: 1, numRuns: 30 }) };
    for (const [oldText, newText] of [
      ['a', 'x\ny'],
      ['a\n', 'b'],
      ['\né', '\n\n'],
    ]) {
      const [plain, pattern] = [use(files), use(files)];
      await replace(plain, oldText, newText);
      await replace(pattern, oldText, newText, { regex: true });
      expect(pattern.contents()).toEqual(plain.contents());
    }
  });

  test('counts what it passed over, and names the Office files that hold the text', async () => {
    const others = {
      '.env': 'Acme',
      '.gitignore': 'built\n',
      'built/a': 'Acme',
      'a.bin': 'Acme\0\x01',
      '.bashrc': '"Acme"',
    };
    const place = use({
      ...others,
      a: 'Acme',
      'with.docx': docx(paragraph('Acme')),
      'without.docx': docx(paragraph('No')),
    });
    symlinkSync('a', place.at('link'));
    linkSync(place.at('a'), place.at('twin'));
    const said = await replace(place, 'Acme', 'Acme Ltd');
    expect(place.contents()).toMatchObject({ ...others, a: 'Acme Ltd', twin: 'Acme Ltd' });
    for (const part of [
      '2 documents',
      '1 matching file protected',
      '1 binary file',
      '1 link',
      '1 entry that git ignores',
    ])
      expect(said).toContain(part);
    expect(said).toMatch(/also in 1 Office file, for which use edit_file.*\/with\.docx"\.\]$/);
    expect(said).not.toContain('.env');
  });

  test('says the same with and without hidden files', async () => {
    const place = use({ a: 'Acme', 'sub/b': 'Acme', '.gitignore': '.env\n' });
    const queries = [{}, { glob: '.env' }, { glob: '*.pem' }, { includeIgnored: true }, { excludePatterns: ['sub'] }];
    const ask = () => Promise.all(queries.map((query) => replace(place, 'Acme', 'x', { ...query, dryRun: true })));
    const without = await ask();
    writeFiles(place.at('.'), { '.env': 'Acme', 'sub/id_rsa': 'Acme\0', '.ssh/config': 'Acme' });
    symlinkSync('a', place.at('.env.local'));
    expect(await ask()).toEqual(without);
  });

  test('changes no file if one cannot take the text', async () => {
    const place = use({ a: 'x' });
    writeFileSync(place.at('b'), Buffer.from('xé', 'latin1'));
    const said = await place.fails('replace_in_files', { path: '.', oldText: 'x', newText: '日', encoding: 'latin1' });
    expect(said).toMatch(/\/b".*cannot be written in windows-1252.*Nothing was changed/);
    expect(place.contents()).toEqual({ a: 'x', b: 'x\ufffd' });
  });

  test('refuses a bad pattern, and stops one that does not end while other calls go on', async () => {
    const files = { a: 'aa', b: `${'a'.repeat(60)}!` };
    const { fails, ok, contents } = use(files);
    const tried = (oldText, newText) => fails('replace_in_files', { path: '.', oldText, newText, regex: true });
    expect(await tried('(', '')).toContain('not a regular expression');
    expect(await tried('(a)', '$2')).toContain('no such group');
    expect(await tried('(a)(a)', '\\2 \\1')).toContain('Write $2 for the group');
    const stalled = tried('(a+)+$', '');
    expect(await Promise.race([stalled, ok('add', { a: 1, b: 2 })])).toContain('3');
    expect(await stalled).toMatch(/The pattern took over 5 s.*Nothing was changed/);
    expect(contents()).toEqual(files);
  });
});

describe('move_files', () => {
  const movesOf = ({ at }, text) =>
    text
      .split(' ')
      .map((pair) => pair.split('>').map(at))
      .map(([source, destination]) => ({ source, destination }));
  const files = { a: 'A', b: 'B', c: 'C', 'box/d': 'D' };

  test.each([
    ['a>b b>c c>new/in/c', { b: 'A', c: 'B', 'new/in/c': 'C', 'box/d': 'D' }],
    ['a>b b>c c>a', { b: 'A', c: 'B', a: 'C', 'box/d': 'D' }],
    ['a>box box>a b>b', { box: 'A', b: 'B', c: 'C', 'a/d': 'D' }],
  ])('makes the moves %s as if at once', async (text, after) => {
    const place = use(files);
    const moves = movesOf(place, text);
    expect(await place.ok('move_files', { moves, dryRun: true })).toContain('Would move');
    expect(place.contents()).toEqual(files);
    await place.ok('move_files', { moves });
    expect(place.contents()).toEqual(after);
    expect(await place.ok('list_changes', { path: 'a' })).not.toContain('moving-');
  });

  test('finds each name as typed, and sees the names that its own moves make', async () => {
    const { ok, fails, at, contents } = use({ 'Shot 1\u202fAM': '1', 'Shot 2\u202fAM': '2' });
    const movesTo = (...names) =>
      names.map((name, index) => ({ source: at(`Shot ${index + 1} AM`), destination: at(name) }));
    expect(await fails('move_files', { moves: movesTo('new\u00a0box/1', 'new box/2') })).toContain('changed during');
    await ok('move_files', { moves: movesTo('Day 1', 'Day\u20092') });
    await ok('move_file', { source: 'Day 2', destination: 'Day 3' });
    expect(contents()).toEqual({ 'Day 1': '1', 'Day 3': '2' });
  });

  test.each([
    ['a>new/x b>c', 'already exists'],
    ['a>x none>y', 'does not exist'],
    ['a>x b>x', 'destination of two moves'],
    ['a>\u00e9 b>e\u0301', 'destination of two moves'],
    ['a>x a>y', 'source of two moves'],
    ['box>x box/d>y', 'separate calls'],
    ['a>x b>.env', 'hidden'],
  ])('refuses all of %s', async (text, reason) => {
    const place = use(files);
    expect(await place.fails('move_files', { moves: movesOf(place, text) })).toContain(reason);
    expect(place.contents()).toEqual(files);
  });
});
