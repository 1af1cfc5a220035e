import { afterAll, afterEach, beforeEach } from '@jest/globals';

const forFile = [];
let forTest;

/** Runs `undo` when the current test ends or, if called from `beforeAll`, when the file does. */
export function onCleanup(undo) {
  (forTest ?? forFile).push(undo);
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
afterAll(() => unwind(forFile));
