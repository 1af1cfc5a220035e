import { afterAll, afterEach, beforeEach } from '@jest/globals';
import { rmSync } from 'node:fs';

const forFile = [];
const folders = [];
let forTest;

/** Runs `undo` when the current test ends or, if called from `beforeAll`, when the file does. */
export function onCleanup(undo) {
  (forTest ?? forFile).push(undo);
}

/** Folders go last, once every process that the file started has ended: a shared server outlives each test. */
export function removeAtEnd(folder) {
  folders.push(folder);
  return folder;
}

async function unwind(steps) {
  for (const undo of steps.reverse()) await undo();
}

beforeEach(() => {
  forTest = [];
});
afterEach(async () => {
  await unwind(forTest);
  forTest = undefined;
});
afterAll(async () => {
  await unwind(forFile);
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});
