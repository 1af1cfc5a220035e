import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { tempFolder } from './folders.js';
import { nextArguments } from './server.js';

/** The folder that holds `corpus/` and `cases/`. */
export const corpusRoot = process.env.CORPUS;

export const wordsOf = (text) => text.match(/\p{L}+|\d+(?:[.,]\d+)*/gu) ?? [];
export const filesIn = (folder, extension) =>
  readdirSync(path.join(corpusRoot, folder))
    .filter((name) => name.endsWith(extension))
    .map((name) => path.join(corpusRoot, folder, name));

/** Making a profile takes LibreOffice longer than most conversions. */
let profileFolder;

/** Converts with LibreOffice, and gives a function from a file to its converted copy. */
export function convert(files, filter, folder = tempFolder()) {
  const profile = `-env:UserInstallation=${pathToFileURL((profileFolder ??= tempFolder()))}`;
  execFileSync('soffice', [profile, '--headless', '--convert-to', filter, '--outdir', folder, ...files], {
    stdio: 'ignore',
  });
  return (file) => path.join(folder, `${path.parse(file).name}.${filter.split(':')[0]}`);
}

/** Our text as LibreOffice exports it: changes and hidden text unmarked, and no marks with these labels. */
export function withoutMarks(text, dropped) {
  const mark = /\[([^:[\]]+)(?::\s([^[\]]*))?\]/g;
  const resolve = (whole, label, content = '') => {
    if (label.startsWith('^')) return label.split(' ')[1];
    if (dropped.test(label)) return '';
    if (/^(inserted|deleted|moved|hidden|placeholder)/.test(label)) return content;
    return /^(row|text box)$/.test(label) ? ` ${content} ` : ` ${whole.slice(1, -1)} `;
  };
  const next = text.replace(/ <(br|(https?|mailto):[^>\s]*)>/g, '').replace(mark, resolve);
  return next === text ? text : withoutMarks(next, dropped);
}

export async function readWhole(server, file) {
  const pieces = [await server.ok('read_file', { path: file })];
  for (let next; (next = nextArguments(pieces.at(-1)));) pieces.push(await server.ok('read_file', next));
  return pieces.join('\n');
}
