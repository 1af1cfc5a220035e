import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

const undoSteps = [];

/** Runs `undo` when the current job ends. */
export function afterJob(undo) {
  undoSteps.push(undo);
}

export async function cleanUp() {
  for (const undo of undoSteps.splice(0).reverse()) await undo();
}

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'pegboard-bench-')));
  afterJob(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Installs a peer from npm, once, outside the project. Returns the path of its program. */
export function peerProgram(name, version, overrides = {}) {
  const folder = path.join(tmpdir(), 'pegboard-peers', `${name.replace('/', '+')}@${version}`);
  const installed = path.join(folder, 'node_modules', name);
  if (!existsSync(installed)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ overrides }));
    execFileSync('npm', ['install', '--ignore-scripts', '--loglevel=error', `${name}@${version}`], { cwd: folder });
  }
  const { bin } = JSON.parse(readFileSync(path.join(installed, 'package.json'), 'utf8'));
  return path.join(installed, typeof bin === 'string' ? bin : Object.values(bin)[0]);
}
