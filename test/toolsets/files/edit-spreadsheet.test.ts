import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readFileSync, writeFileSync } from 'node:fs';
import { sharedServer } from '../../support/workspace.js';
import { grid, ITEMS, MAIN, partsOf, relations, TOTALS, withTable, withoutResults, xlsx } from '../../support/xlsx.js';

const folderWith = sharedServer();
const path = 'a.xlsx';
const set = (values) => ({ cells: Object.entries(values).map(([cell, value]) => ({ cell, value })) });

async function edited(bytes, args) {
  const folder = folderWith({ [path]: bytes });
  const before = partsOf(folder.at(path));
  const result = await folder.ok('edit_spreadsheet', { path, sheet: 'S', ...args });
  const parts = partsOf(folder.at(path));
  const changed = Object.keys({ ...before, ...parts }).filter((name) => before[name] !== parts[name]);
  return {
    ...folder,
    result,
    parts,
    changed,
    xml: parts['xl/s0.xml'],
    read: (more) => folder.ok('read_file', { path, ...more }),
  };
}

describe('setting cells', () => {
  test('shows old and new, changes nothing else, has a dry run and can be undone', async () => {
    const bytes = xlsx({ S: grid([[1, 'old', 3]]), Other: grid([['=1+1']]) });
    const args = set({ a1: 2.5, B1: '=1+1', C1: null, D1: true, A3: '007' });
    const dry = await edited(bytes, { ...args, dryRun: true });
    expect(dry.result).toMatch(/^Would set 5 cells/);
    expect(dry.changed).toEqual([]);
    const { result, changed, xml, ok, at } = await edited(bytes, args);
    expect(result).toContain(
      'A1: 1 → 2.5\nB1: "old" → "=1+1"\nC1: 3 → (empty)\nD1: (empty) → TRUE\nA3: (empty) → "007"',
    );
    expect(changed).toEqual(['xl/s0.xml']);
    expect(xml).toContain('<dimension ref="A1:D3"/>');
    expect(xml).not.toContain('<f>');
    await ok('restore_file', { path });
    expect(readFileSync(at(path))).toEqual(bytes);
  });

  test.each([
    ['', 'when the file is opened'],
    ['<calcPr calcMode="manual"/>', 'when the user presses F9'],
  ])('says that dependent cells keep their formulas, and when they are recalculated (%j)', async (after, when) => {
    const { result, xml } = await edited(xlsx({ S: grid([[1, '=A1*2']]) }, { after }), set({ A1: 2 }));
    expect(result).toContain(`keep their formulas, and are recalculated ${when}: B1.`);
    expect(xml).toContain('<f>A1*2</f>');
  });

  test('keeps prefixes, comments and cells that give no position', async () => {
    const sheet = (row, rest = '') =>
      `<?xml version="1.0"?>\r\n<x:worksheet ${MAIN.replace('=', ':x=')}><x:sheetData ><!-- <x:row/> --><x:row ht='9'>${row}</x:row >${rest}<x:row r="5"/></x:sheetData></x:worksheet>`;
    const { xml } = await edited(
      xlsx({ S: sheet("<x:c><x:v>1</x:v></x:c ><x:c s='3'><x:v>2</x:v></x:c><x:c r='E1'/>") }),
      set({ B1: 5, D1: 6, A2: 7 }),
    );
    expect(xml).toBe(
      sheet(
        '<x:c><x:v>1</x:v></x:c ><x:c s="3"><x:v>5</x:v></x:c><x:c r="D1"><x:v>6</x:v></x:c><x:c r=\'E1\'/>',
        '<x:row r="2"><x:c r="A2"><x:v>7</x:v></x:c></x:row>',
      ).replace('</x:row >', '</x:row>'),
    );
  });

  test.each([
    ['', 45351],
    ['<workbookPr date1904="1"/>', 43889],
  ])('takes ISO dates as dates in date cells, with %j', async (before, serial) => {
    const bytes = xlsx({ S: grid([['<c @ s="1"/>', '<c @ s="1"/>', '<c @ s="4"/>']]) }, { before });
    const { result, xml } = await edited(
      bytes,
      set({ A1: '2024-02-29', B1: '2024-02-30', C1: '6:00', D1: '2024-02-29' }),
    );
    expect(xml).toContain(`<v>${serial}</v>`);
    expect(result).toMatch(/Stored as text.*: D1\.\nA1: .* 2024-02-29\nB1: .* "2024-02-30"\nC1: .* 06:00:00/);
  });

  test.each([
    ['SUM(A1:A2)&"<"', '<f>SUM(A1:A2)&amp;"&lt;"</f>'],
    ['=xlookup(1,B:B,C:C,"IFS(")', '<f>_xlfn.XLOOKUP(1,B:B,C:C,"IFS(")</f>'],
    ['=LET(x,2,x*B2)', '<f>_xlfn.LET(_xlpm.x,2,_xlpm.x*B2)</f>'],
    ['=SUM(FILTER(B2:B3,B2:B3>1))', '<f t="array" ref="C2">SUM(_xlfn._xlws.FILTER(B2:B3,B2:B3&gt;1))</f>'],
    ['{=SUM(B2:B3*2)}', '<f t="array" ref="C2">SUM(B2:B3*2)</f>'],
    ['=[@Qty]*3', '<f>T[[#This Row],[Qty]]*3</f>'],
  ])('stores the formula %s as Excel does', async (formula, stored) => {
    expect((await edited(withTable(ITEMS), { cells: [{ cell: 'C2', formula }] })).xml).toContain(
      `<c r="C2">${stored}</c>`,
    );
  });

  test.each([
    ['SUM(IF(A2:A3="a",1,0))', true],
    ['MAX(LEN(T[Item]))', true],
    ['ROUND(SUM(B:B*2),1)', true],
    ['INDEX(A2:A3,MATCH(1,(B2:B3>1)*1,0))', true],
    ['SUM(1/COUNTIF(A2:A3,A2:A3))', true],
    ['SUMPRODUCT(IF(B2:B3>1,1,0))', true],
    ['LET(x,B2:B3*2,SUM(x))', true],
    ['SUMPRODUCT((B2:B3>1)*LEN(A2:A3))', false],
    ['IF(SUM(B2:B3)>1,ROUND(MAX(B2:B3)*2,1),)', false],
    ['SUM([@Qty]*2,COUNTIF(A2:A3,A2&"*"))', false],
  ])('%s is stored as an array formula: %s', async (formula, isArray) => {
    const { xml } = await edited(withTable(ITEMS), { cells: [{ cell: 'C2', formula }] });
    expect(xml.includes('<f t="array" ref="C2">')).toBe(isArray);
  });

  test('says that replaced text stays in the shared strings', async () => {
    const strings = {
      related: [['sharedStrings', 'strings.xml']],
      parts: { 'xl/strings.xml': `<sst ${MAIN}><si><t>secret</t></si></sst>` },
    };
    const bytes = xlsx({ S: grid([['<c @ t="s"><v>0</v></c>', 'inline']]) }, strings);
    expect((await edited(bytes, set({ A1: null, B1: 1 }))).result).toContain('The old text of A1 stays hidden');
  });

  test('gives the cells that shared a replaced formula their own', async () => {
    const follower = '<c @><f t="shared" si="0"/><v>9</v></c>';
    const bytes = xlsx({
      S: grid([
        [1, '<c @><f t="shared" si="0" ref="B1:B3">A1*2</f><v>2</v></c>'],
        [2, follower],
        [3, follower],
      ]),
    });
    const { xml, result } = await edited(bytes, set({ B1: 0, A3: 4 }));
    expect(result).toContain('B1: =A1*2 → 0');
    expect(xml).toContain('<c r="B2"><f>A2*2</f><v>9</v></c>');
    expect(xml).toContain('<c r="B3"><f>A3*2</f></c>');
  });

  test('takes replaced formulas out of the calculation chain, and removes an empty one', async () => {
    const chain = {
      related: [['calcChain', 'chain.xml']],
      parts: { 'xl/chain.xml': '<calcChain><c r="A1" i="1"/><c r="B1"/></calcChain>' },
    };
    const bytes = xlsx({ S: grid([['=1', '=2']]) }, chain);
    expect((await edited(bytes, set({ A1: 1 }))).parts['xl/chain.xml']).toBe(
      '<calcChain><c r="B1" i="1"/></calcChain>',
    );
    expect(JSON.stringify((await edited(bytes, set({ A1: 1, B1: 2 }))).parts)).not.toMatch(/chain/i);
  });

  test('any text reads back as it was set', async () => {
    const unit = fc.constantFrom(...'a =<&>"\'\r\n\t\0\x1b\ufffe😀', '\ud800', '_x0041_', ']]>', '$&');
    const texts = fc.sample(fc.string({ unit, minLength: 1 }), { seed: 16, numRuns: 200 });
    const { ok } = await edited(xlsx({ S: grid([]) }), { appendRows: texts.map((text) => [text]) });
    const result = await ok('edit_spreadsheet', {
      path,
      dryRun: true,
      cells: texts.map((_, at) => ({ cell: `A${at + 1}`, value: 0 })),
    });
    expect(result.split('\n').slice(1)).toEqual(texts.map((text, at) => `A${at + 1}: ${JSON.stringify(text)} → 0`));
  });
});

describe('saved results', () => {
  const names = {
    Rate: 'S!$B$2',
    Chain: 'Rate*2',
    Other: 'S!$B$3',
    Loop: 'Loop',
    Left: 'S!XFD1',
    Twice: '_xlfn.LAMBDA(_xlpm.x,_xlpm.x*S!$B$2)',
  };
  const after = `<definedNames>${Object.entries(names)
    .map(([name, text]) => `<definedName name="${name}">${text}</definedName>`)
    .join(
      '',
    )}<definedName name="Local">S!$A$1</definedName><definedName name="Local" localSheetId="1">S!$B$2</definedName></definedNames>`;

  test('go for exactly the formulas that read the cell, in whatever way', async () => {
    const dependent = [
      ...[
        'S!C2',
        'Left',
        's!$B$2',
        'SUM(S!B:B)',
        'SUM(S!2:2)',
        "SUM('S:My last'!B2)",
        'Rate',
        'Chain',
        'Local',
        'Twice(1)',
      ],
      ...['SUM(T[Qty])', 'SUM(T)', 'SUM(T[[Item]:[Qty]])', 'INDIRECT("A1")', 'OFFSET(S!A1,1,1)', 'SUM(', 'C1+1'],
      ...['SUMIF(S!A1:A3,"a",S!B1)', 'SUM(S!A1:INDEX(S!D:D,3))', 'SUM(S!B3:A1)'],
    ];
    const independent = [
      'S!B3',
      'B2',
      '"S!B2"',
      'Other',
      'Loop',
      'Left',
      'SUM(S!A:A)',
      'T[[#Headers],[Qty]]',
      'COUNTA(T[Item])',
      '[1]S!B2',
      'NOW()',
      'LOG10(2)',
    ];
    const rows = dependent.map((formula, at) => [
      null,
      null,
      `=${formula}`,
      null,
      null,
      independent[at] ? `=${independent[at]}` : null,
    ]);
    const { parts, xml } = await edited(
      withTable(ITEMS, { others: { F: grid(rows), 'My last': grid([]) }, after }),
      set({ B2: 5 }),
    );
    expect(withoutResults(xml)).toEqual(['C2']);
    expect(withoutResults(parts['xl/s1.xml'])).toEqual(dependent.map((_, at) => `C${at + 1}`));
  });

  test('go for exactly the dependents in random workbooks', async () => {
    const SIZE = 6;
    const index = fc.nat(SIZE - 1);
    const area = fc.record({
      sheet: fc.nat(1),
      row: index,
      column: index,
      height: fc.nat(2),
      width: fc.nat(1),
      style: fc.nat(11),
    });
    const cell = fc.option(fc.array(area, { minLength: 1, maxLength: 2 }), { freq: 2 });
    const cells = fc.array(cell, { minLength: 2 * SIZE ** 2, maxLength: 2 * SIZE ** 2 });
    const placeOf = (at) => ({
      sheet: Math.floor(at / SIZE ** 2),
      row: Math.floor(at / SIZE) % SIZE,
      column: at % SIZE,
    });
    const letter = (column) => String.fromCharCode(65 + column);
    const nameOf = ({ row, column }) => `${letter(column)}${row + 1}`;
    const textOf = ({ sheet, row, column, height, width, style }) =>
      `${['S', "'T 2'"][sheet]}!${[`${letter(column)}:${letter(column + width)}`, `$${row + 1}:$${row + height + 1}`][style] ?? `${nameOf({ row, column })}:$${nameOf({ row: row + height, column: column + width })}`}`;
    const covers = (area, { sheet, row, column }) =>
      area.sheet === sheet &&
      (area.style === 0 || (row >= area.row && row <= area.row + area.height)) &&
      (area.style === 1 || (column >= area.column && column <= area.column + area.width));
    const { at, ok } = folderWith();

    const property = fc.asyncProperty(cells, fc.nat(SIZE ** 2 - 1), async (all, target) => {
      const stale = new Set([target]);
      for (const one of stale)
        all.forEach((areas, other) => areas?.some((area) => covers(area, placeOf(one))) && stale.add(other));
      const sheetOf = (sheet, isEdited) =>
        grid(
          Array.from({ length: SIZE }, (_, row) =>
            Array.from({ length: SIZE }, (_, column) => {
              const own = (sheet * SIZE + row) * SIZE + column;
              if (isEdited && own === target) return 7;
              const formula = all[own] && `<f>SUM(${all[own].map(textOf)})</f>`;
              return formula ? `<c @>${formula}${isEdited && stale.has(own) ? '' : '<v>9</v>'}</c>` : 1;
            }),
          ),
        );
      writeFileSync(at(path), xlsx({ S: sheetOf(0), 'T 2': sheetOf(1) }));
      await ok('edit_spreadsheet', { path, sheet: 'S', ...set({ [nameOf(placeOf(target))]: 7 }) });
      expect(partsOf(at(path))).toMatchObject({ 'xl/s0.xml': sheetOf(0, true), 'xl/s1.xml': sheetOf(1, true) });
    });
    await fc.assert(property, { seed: 16, numRuns: 25 });
  });

  test('go down a long column of running totals', async () => {
    const rows = Array.from({ length: 20_000 }, (_, at) => [1, `=SUM(A$1:A${at + 1})`, at ? `=C${at}+A${at + 1}` : 1]);
    expect(withoutResults((await edited(xlsx({ S: grid(rows) }), set({ A101: 2 }))).xml)).toHaveLength(2 * 19_900);
  });

  test('go for all of an array, and every tool then says that they are missing', async () => {
    const rows = [
      ['n', 'twice', 'more'],
      [1, '<c @><f t="array" ref="B2:B3">A2:A3*2</f><v>2</v></c>', 5],
      [2, 4, '=B3+1'],
      [3, 6, 7],
    ];
    const { read, ok, at } = await edited(xlsx({ S: grid(rows) }), set({ A2: 10 }));
    expect(await read()).toMatch(
      /opening and saving.*3: 2,\[no saved result: \{=A2:A3\*2\}\],\[no saved result: =B3\+1\]/s,
    );
    const note = /3 formulas with no saved result \(B2, B3, C3\).*open and save/;
    expect(await ok('analyze_csv_file', { path })).toMatch(note);
    expect(
      await ok('query_files', {
        tables: [{ path: at(path), name: 't' }],
        sql: 'SELECT sum(TRY_CAST(more AS INT)) FROM t',
      }),
    ).toMatch(note);
  });

  test("a pivot table is marked out of date, and a linked title loses its text, but a chart's series stay", async () => {
    const cached = (formula, text) =>
      `<c:tx><c:strRef><c:f>${formula}</c:f><c:strCache><c:pt idx="0"><c:v>${text}</c:v></c:pt></c:strCache></c:strRef></c:tx>`;
    const chart = (formula) =>
      `<c:chartSpace><c:chart><c:title>${cached(formula, 'Sum 111')}</c:title><c:plotArea><c:barChart><c:ser>${cached('S!$A$2', 'Sum 222')}</c:ser></c:barChart></c:plotArea></c:chart></c:chartSpace>`;
    const parts = {
      'xl/_rels/s0.xml.rels': relations([
        ['pivotTable', 'p.xml'],
        ['drawing', 'd.xml'],
      ]),
      'xl/p.xml': '<pivotTableDefinition><location ref="C1:C2"/></pivotTableDefinition>',
      'xl/_rels/p.xml.rels': relations([['pivotCacheDefinition', 'cache.xml']]),
      'xl/cache.xml':
        '<pivotCacheDefinition><cacheSource><worksheetSource sheet="S" ref="A1:A2"/></cacheSource></pivotCacheDefinition>',
      'xl/d.xml':
        '<wsDr><c:chart r:id="r0"/><c:chart r:id="r1"/><sp textlink="$A$2"><txBody><p><fld><t>Sum 333</t></fld></p></txBody></sp></wsDr>',
      'xl/_rels/d.xml.rels': relations([
        ['chart', 'linked.xml'],
        ['chart', 'plain.xml'],
      ]),
      'xl/linked.xml': chart('S!$D$2'),
      'xl/plain.xml': chart('S!$A$1').replace('111', '444'),
    };
    const bytes = xlsx(
      {
        S: grid([
          ['n', null, 'Sum', 'More'],
          [1, null, 1, '=C2'],
        ]),
      },
      { parts },
    );
    const { result, changed, read, ok, fails } = await edited(bytes, set({ A2: 2 }));
    expect(result).toMatch(
      /keep their formulas, and are recalculated when the file is opened: D2\..*Out of date.*pivot table/s,
    );
    expect(result).toContain('show a changed cell keep their link to it');
    expect(changed.sort()).toEqual(['xl/cache.xml', 'xl/d.xml', 'xl/linked.xml', 'xl/s0.xml']);
    expect((await read()).match(/Sum \d+/g)).toEqual(['Sum 444']);
    expect(await read()).toContain('[pivot table at C1:C2: its figures may be out of date');
    expect(await ok('analyze_csv_file', { path })).toMatch(/C1:C2.*may be out of date/);
    expect(await fails('edit_spreadsheet', { path, ...set({ C2: 1 }) })).toContain('pivot table');
  });
});

describe('a cell with a link', () => {
  const linked = (text, target, links = '<hyperlink ref="A1" r:id="r0" display="old"/>') =>
    xlsx(
      { S: grid([[text, text]], `<hyperlinks>${links}</hyperlinks>`) },
      { parts: { 'xl/_rels/s0.xml.rels': relations([['hyperlink', `${target}" TargetMode="External`]]) } },
    );

  test.each([
    ['a@old.example', 'mailto:a@old.example', 'b@new.example', 'mailto:b@new.example', 'leads to the new address: A1'],
    ['Shop', 'https://old.example/', 'https://new.example/?a&b', 'https://new.example/?a&amp;b', 'new address: A1'],
    ['A@Old.example', 'mailto:a@old.example', 'b@new.example', 'mailto:b@new.example', 'new address: A1'],
    ['www.old.example', 'https://old.example/', 'www.new.example', 'https://www.new.example', 'new address: A1'],
    ['Shop', 'https://old.example/', 'Store', 'https://old.example/', 'stays: A1 to "https://old.example/"'],
    ['https://old.example/', 'https://old.example/', 'Website', 'https://old.example/', 'stays: A1'],
    ['a@old.example', 'https://crm.example/17', 'a@new.example', 'https://crm.example/17', 'stays: A1'],
    ['Shop', 'https://old.example/', null, undefined, 'is removed: A1'],
  ])('%s (%s) set to %j leads to %s', async (text, target, value, newTarget, note) => {
    const { result, parts, xml } = await edited(linked(text, target), set({ A1: value }));
    expect(result).toContain(note);
    expect(/Target="(.*?)"/.exec(parts['xl/_rels/s0.xml.rels'])?.[1]).toBe(newTarget);
    expect(xml.includes('<hyperlink')).toBe(newTarget !== undefined);
  });

  test.each([
    ['<hyperlink ref="A1:B1" r:id="r0"/>', 'The old link stays: A1'],
    ['<hyperlink ref="A1" r:id="r0"/><hyperlink ref="B1" r:id="r0"/>', 'The old link is removed: A1'],
  ])('leaves the link of another cell alone: %s', async (links, note) => {
    const { result, read } = await edited(
      linked('Shop', 'https://old.example/', links),
      set({ A1: 'www.new.example' }),
    );
    expect(result).toContain(note);
    expect(await read()).toContain(',Shop <https://old.example/>');
  });
});

test('"1.10" after 1.9 stays as typed', async () => {
  const { read } = await edited(xlsx({ S: grid([['Release'], [1.8], [1.9]]) }), { appendRows: [['1.10']] });
  expect(await read()).toContain('4: 1.10');
});

test('"15%" is typed among percentages, and 15 is named', async () => {
  const bytes = xlsx({ S: grid([['Discount'], ...Array(4).fill(['<c @ s="3"><v>0.1</v></c>'])]) });
  const { result, read } = await edited(bytes, set({ A2: '15%', A3: 15, A4: 0.07, A5: '107.1%' }));
  expect(await read()).toContain('2: 15%\n3: 1500%\n4: 7%\n5: 107.1%');
  expect(result).toContain('Shown as over 100%: A3.');
  expect((await edited(bytes, set({ A6: 30 }))).result).not.toContain('over 100%');
  expect((await edited(bytes, set({ A6: '20%' }))).result).toContain('A6: (empty) → "20%"');
});

test('numeric text becomes a number among numbers, and other figures are named', async () => {
  const bytes = xlsx({
    S: grid([
      ['Sum', 'Code', 'New'],
      [5, '10'],
      [6, '11'],
      [7, '12'],
    ]),
  });
  const args = { ...set({ A2: '1200', A3: '1,200', A4: '007', B2: '13', C2: '14' }), appendRows: [['-2.5', '15']] };
  const { result, xml } = await edited(bytes, args);
  expect([...xml.matchAll(/<c r="(\w+)"><v>(.*?)</g)].map(([, ...cell]) => cell.join())).toEqual([
    'A2,1200',
    'A5,-2.5',
  ]);
  expect(result).toContain('as their column has numbers: A5, A2.');
  expect(result).toContain('which sums skip: A3, A4, C2.');
});

describe('appending rows', () => {
  const offset = [
    [null, 'Item', 'Qty'],
    [null, 'a', 1],
  ];
  test.each([
    [['b', 2], '3: ,b,2', 'begin in column B, where the data above them begins'],
    [[null, 'b', 2], '3: ,b,2', 'B3: (empty)'],
    [['x', 'b', 2], '3: x,b,2', 'begin in column A, not in column B'],
  ])('puts %j under data that begins in column B', async (row, line, note) => {
    const { result, read } = await edited(xlsx({ S: grid(offset) }), { appendRows: [row] });
    expect(result).toContain(note);
    expect(await read()).toContain(line);
  });

  test('takes a title in column A for no data', async () => {
    const { read } = await edited(xlsx({ S: grid([['Title'], ...offset]) }), { appendRows: [['b', 2]] });
    expect(await read()).toContain('4: ,b,2');
  });

  test('says so where a title of two cells leaves the first column in doubt', async () => {
    const { result } = await edited(xlsx({ S: grid([['Report', 'Q1'], [], ...offset]) }), { appendRows: [['b', 2]] });
    expect(result).toContain('begin in column A, not in column B');
  });

  test("stays under a template's header, and names the rows that wait to be filled in", async () => {
    const prepared = Array.from({ length: 450 }, () => [null, '=1', '=2']);
    const bytes = xlsx({ S: grid([['Net', 'Tax', 'Gross'], [1, '=1', '=2'], ...prepared]) });
    const { result } = await edited(bytes, { appendRows: [[5]] });
    expect(result).toContain('A453: (empty) → 5');
    expect(result).toContain('Rows 3 to 452 hold only formulas.');
    expect(result).not.toContain('begin in');
    expect((await edited(bytes, { appendRows: [[null, 5, 6]] })).result).not.toContain('only formulas');
  });

  test('does not shift rows into a table that stands beside their list', async () => {
    const parts = {
      'xl/_rels/s0.xml.rels': relations([['table', 't.xml']]),
      'xl/t.xml': `<table ${MAIN} name="T" ref="C1:C3"><tableColumns><tableColumn name="Rate"/></tableColumns></table>`,
    };
    const rows = [
      ['Task', null, 'Rate'],
      ['a', null, 1],
      [null, null, 2],
    ];
    const { result } = await edited(xlsx({ S: grid(rows) }, { parts }), { appendRows: [['b']] });
    expect(result).toContain('A4: (empty) → "b"');
    expect(result).not.toContain('grows');
  });

  test('begins in the first column of a table, even under a title in column A', async () => {
    const columns = '<tableColumns><tableColumn name="Item"/><tableColumn name="Qty"/></tableColumns>';
    const parts = {
      'xl/_rels/s0.xml.rels': relations([['table', 't.xml']]),
      'xl/t.xml': `<table ${MAIN} name="T" ref="B2:C3">${columns}</table>`,
    };
    const { result, read } = await edited(xlsx({ S: grid([['Title'], ...offset]) }, { parts }), {
      appendRows: [['b', 2]],
    });
    expect(result).toContain('grows to B2:C4');
    expect(await read()).toContain('4: ,b,2');
  });

  test('grows a table, with the styles and calculated columns of the row above', async () => {
    const bytes = withTable(ITEMS, { others: { F: grid([['=ROWS(T[Item])', '=SUM(S!B2:B3)']]) } });
    const { result, parts, read } = await edited(bytes, {
      appendRows: [
        [null, 0.5],
        ['d', 1, 0],
      ],
    });
    expect(await read({ sheet: 'S' })).toContain('4: ,50%,[no saved result: =B4*2]\n5: d,100%,0');
    expect(parts['xl/t.xml'].match(/ref="[^"]*"/g)).toEqual(['ref="A1:C5"', 'ref="A1:C5"']);
    expect(withoutResults(parts['xl/s1.xml'])).toEqual(['A1']);
    expect(result).toContain('leave them out: F!B1.');
  });

  test('moves the totals row of a table down', async () => {
    const { parts, read } = await edited(withTable([...ITEMS, TOTALS], { totals: 1 }), { appendRows: [[null, 3]] });
    expect(await read()).toContain(
      '4: ,300%,[no saved result: =B4*2]\n5: Total,"[no saved result: =SUBTOTAL(109,T[Qty])]"',
    );
    expect(parts['xl/t.xml'].match(/ref="[^"]*"/g)).toEqual(['ref="A1:C5"', 'ref="A1:C4"']);
  });

  test("goes after the last value, not in a header's style, and names a total that leaves the rows out", async () => {
    const header = await edited(xlsx({ S: grid([['<c @ s="3"><v>1</v></c>'], [null, '<c @ s="1"/>']]) }), {
      appendRows: [[2, '2024-01-02']],
      cells: [{ cell: 'C2', formula: 'A2' }],
    });
    expect(header.result).toContain('A2: (empty) → 2\nB2: (empty) → 2024-01-02\nC2: (empty) → =A2');
    expect((await edited(xlsx({ S: grid([[1], [2], ['=SUM(A1:A2)']]) }), { appendRows: [[3]] })).result).toContain(
      'leave them out: A3.',
    );
  });

  const dated = (amount, ...more) => ['<c @ s="1"><v>45000</v></c>', 'Shell', amount, ...more];
  const ledger = [['Date', 'Vendor', 'Amount'], dated(1), dated(2)];
  const total = ['Total', null, '=SUM(C2:C3)'];
  const entry = { appendRows: [['2025-04-02', 'Shell', '3']] };
  const summary = grid([['=SUMIF(S!B2:B3,"Shell",S!C2:C3)', '=SUM(S!C:C)', '=SUM(S!C1:C2)']]);

  test.each([
    ['a total', [total], 4, 'C4, F!A1'],
    ['blank rows and a total', [[], [], total], 6, 'C6, F!A1'],
    ['a total that covers a blank row', [[], ['Sum', null, '=SUM(C2:C4)']], 5, 'C5, F!A1'],
    ['a total in another column', [['Sum', '=SUM(C2:C3)']], 4, 'B4, F!A1'],
    ['a total that was typed in', [['Total', null, 3]], 4, 'F!A1'],
    ['a total that was typed in German', [['Gesamt:', null, 3]], 4, 'F!A1'],
    ['a total and a remark of two cells', [total, [], ['Prepared by', 'Ann']], 4, 'C4, F!A1'],
    ['a total with its label in column B', [[], [null, 'Total', '=SUM(C2:C3)']], 5, 'C5, F!A1'],
    ['three formulas with no label', ['=SUM(C2:C3)', '=C4*0.2', '=C4+C5'].map((f) => [null, null, f]), 4, 'C4, F!A1'],
    ['a total and tax', [total, ['Tax', null, '=C4*0.2'], ['Due', null, '=C4+C5']], 4, 'C4, F!A1'],
    ['a total and an average', [total, ['Mean', null, '=AVERAGE(C2:C3)']], 4, 'C4, F!A1, C5'],
    ['a total and a row appended earlier', [total, dated(5)], 4, 'C4, F!A1'],
    ['a total and a dated sign-off', [total, [], ['Prepared by', 'Ann', 45000]], 4, 'C4, F!A1'],
    ['a total and two sign-offs', [total, [], ['Prepared by', 'Ann'], ['Approved by', 'Bob']], 4, 'C4, F!A1'],
    ['a total, a name and a date', [total, [], ['Prepared by', 'Ann'], ['On', 45000]], 4, 'C4, F!A1'],
    ['a blank row and a note', [[], ['In euros']], undefined, 'F!A1'],
  ])('below %s, follows the last row of data and names what ends there', async (_, footer, totalsRow, names) => {
    const { result } = await edited(xlsx({ S: grid([...ledger, ...footer]), F: summary }), entry);
    expect(result).toMatch(/→ 2025-04-02\n.*"Shell"\n.*→ 3$/);
    expect(result).toContain(`leave them out: ${names}.`);
    expect(result).not.toMatch(/begin in|only formulas/);
    expect(/below the totals in row (\d+)/.exec(result)?.[1]).toBe(totalsRow?.toString());
  });

  test('keeps to the same columns in a second append below a total whose label is left of them', async () => {
    const rows = [[null, 'Item', 'Qty'], [null, 'a', 1], [null, 'b', 2], total, [null, 'c', 3]];
    expect((await edited(xlsx({ S: grid(rows) }), { appendRows: [['d', 4]] })).result).toContain('C6: (empty) → 4');
  });

  test('names a defined name, and stops naming a total once it is corrected as advised', async () => {
    const after = '<definedNames><definedName name="Amounts">S!$C$2:$C$3</definedName></definedNames>';
    const bytes = xlsx({ S: grid([...ledger, total]) }, { after });
    expect((await edited(bytes, entry)).result).toMatch(
      /out: the name "Amounts", C4\.\n.*second range that skips row 4/,
    );
    const corrected = xlsx({ S: grid([...ledger, ['Total', null, '=SUM(C2:C3,C5:C99)']]) });
    expect((await edited(corrected, entry)).result).not.toContain('leave them out');
  });

  test.each([
    ['a running total', [ledger[0], dated(1, '=SUM(C$2:C2)'), dated(2, '=SUM(C$2:C3)'), dated(2, '=SUM(C$2:C4)')]],
    ['a counter', [ledger[0], dated(1, '=MAX(D$1:D1)+1'), dated(2, '=MAX(D$1:D2)+1'), dated(2, '=MAX(D$1:D3)+1')]],
    ['the total of an earlier list', [...ledger, total, [], ...ledger]],
    ['the total above the header of a new list', [...ledger, total, [], ledger[0]]],
    ['the total above a narrow list', [...ledger, total, [], ['Car', 'Miles'], ['a', 1], ['b', 2]]],
    ['the total above a titled list', [...ledger, total, [], ['Expenses'], ledger[0], dated(1)]],
    ['the total above a list of years', [...ledger, total, [], ['Region', 2023, 2024], ['N', 0.5, 0.6]]],
    ['a sum beside the last row', [...ledger, dated(3, null, '=SUM(E2:E3)')]],
    ['a vendor named Total', [...ledger, ['Total', 'fuel', 3]]],
  ])('does not take %s for the totals of the new rows', async (_, rows) => {
    expect((await edited(xlsx({ S: grid(rows) }), entry)).result).not.toMatch(/below the totals|leave them out/);
  });
});

describe('refusals', () => {
  const plain = xlsx({ S: grid([[1, 2]], '<mergeCells><mergeCell ref="A1:B1"/></mergeCells>') });
  const array = xlsx({ S: grid([['<c @><f t="array" ref="A1:A2">1</f><v>1</v></c>'], [1]]) });
  const guarded = xlsx({ S: grid([[1, '<c @ s="2"/>']], '<sheetProtection sheet="1"/>') });
  const signature = {
    '_rels/.rels': relations([
      ['officeDocument', 'xl/workbook.xml'],
      ['origin', 'origin.sigs'],
    ]),
    '_rels/origin.sigs.rels': relations([['signature', 'sig.xml']]),
  };
  const formula = (text) => ({ cells: [{ cell: 'C1', formula: text }] });

  test.each([
    ['merged range A1:B1', plain, set({ C1: 1, B1: 1 })],
    ['array formula in A1:A2', array, set({ A2: 1 })],
    ['is protected', guarded, set({ A1: 1 })],
    ['names a column', withTable(ITEMS), set({ B1: 'Count' })],
    ['totals row', withTable([...ITEMS, TOTALS], { totals: 1 }), set({ A4: 'Sum' })],
    [
      'F!A1 refers to it',
      withTable([...ITEMS, TOTALS], { totals: 1, others: { F: grid([['=S!B4']]) } }),
      { sheet: 'S', appendRows: [[1]] },
    ],
    ['B4 refers to cells', withTable([...ITEMS, ['Total', '=SUM(B2:B3)']], { totals: 1 }), { appendRows: [[1]] }],
    ['digitally signed', xlsx({ S: grid([]) }, { parts: signature }), set({ A1: 1 })],
    ['several sheets', xlsx({ S: grid([]), T: grid([]) }), set({ A1: 1 })],
    ['has no sheet', plain, { sheet: 'X', ...set({ A1: 1 }) }],
    ['not a cell', plain, set({ XFE1: 1 })],
    ['not a cell', plain, set({ 'S!A1': 1 })],
    ['set twice', plain, set({ C1: 1, c1: 2 })],
    ['either', plain, { cells: [{ cell: 'C1' }] }],
    ['either', plain, { cells: [{ cell: 'C1', value: 1, formula: '1' }] }],
    ['32,767', plain, set({ C1: 'x'.repeat(32_768) })],
    ['"cells" or', plain, {}],
    ...['=SUM(1,', '=SUM(1;2)', '="a', '=', '==1', "=cmd|'/c x'!A0"].map((text) => [
      'cannot be parsed',
      plain,
      formula(text),
    ]),
    ['would spill', plain, formula('=SORT(A1:A3)')],
    ['workbook lacks', plain, formula('=X!A1')],
    ['another file', plain, formula('=[b.xlsx]S!A1')],
    ['no such table', plain, formula('=SUM(T[a])')],
    ['does not close', xlsx({ S: grid([[1]]).replace('</c>', '') }), set({ A1: 2 })],
    ['edit_file changes it', Buffer.from('a,b'), set({ A1: 1 })],
    ['not an XLSX', Buffer.from('%PDF-1.7\0'), set({ A1: 1 })],
  ])('%s', async (cause, bytes, args) => {
    const { at, fails } = folderWith({ [path]: bytes });
    expect(await fails('edit_spreadsheet', { path, ...args })).toContain(cause);
    expect(readFileSync(at(path))).toEqual(bytes);
  });

  test('spare an unlocked cell, the first of a merged range, and a whole array', async () => {
    expect((await edited(guarded, set({ B1: 1 }))).result).toContain('B1: (empty) → 1');
    expect((await edited(plain, set({ A1: 5 }))).result).toContain('A1: 1 → 5');
    expect((await edited(array, set({ A1: 5, A2: null }))).xml).not.toContain('<f');
  });
});
