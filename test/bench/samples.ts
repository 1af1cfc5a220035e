import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

const SOURCE = 'export function total(items) {\n  return items.reduce((sum, { price }) => sum + price, 0);\n}\n';

/** `amount` source files, `perFolder` to a folder. The last is the needle, by name and by content. */
export function fillTree(folder, amount, perFolder, contents = SOURCE.repeat(40)) {
  for (let index = 0; index < amount; index++) {
    const group = Math.floor(index / perFolder);
    const place =
      perFolder < amount ? path.join(folder, `part-${Math.floor(group / 10)}`, `piece-${group % 10}`) : folder;
    if (index % perFolder === 0) mkdirSync(place, { recursive: true });
    if (index < amount - 1) writeFileSync(path.join(place, `module-${index}.js`), contents);
    else writeFileSync(path.join(place, 'needle.js'), `${contents}findTheNeedle();\n`);
  }
  return folder;
}

export function sourceText(lines, ending = '\n') {
  return Array.from(
    { length: lines },
    (_, line) => `export const value${line} = compute(${line}, 'item');${ending}`,
  ).join('');
}

export function appendLines(file, lines, lineAt) {
  for (let from = 1; from <= lines; from += 50_000) {
    const length = Math.min(50_000, lines - from + 1);
    appendFileSync(file, Array.from({ length }, (_, index) => `${lineAt(from + index)}\n`).join(''));
  }
}

export function writeOrders(file, rows) {
  const day = (row) => new Date(Date.UTC(2020, 0, row % 1500)).toISOString().slice(0, 10);
  writeFileSync(file, 'id,customer,day,amount,remark\n');
  appendLines(file, rows, (row) =>
    [row, `customer ${row % 977}`, day(row), ((row * 37) % 100_000) / 100, row % 9 ? 'fine' : '"late, again"'].join(),
  );
}
