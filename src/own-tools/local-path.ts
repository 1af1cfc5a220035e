import { homedir } from 'node:os';
import path from 'node:path';
import { expandHome } from '../workspace/paths.js';

/** A path that a tool's author wrote, which starts at `folder` or at `~`. */
export function localPath(folder: string, written: string): string {
  return path.resolve(folder, written.startsWith('~') ? expandHome(written, homedir()) : written);
}

/** A bare name stays one, to be found on `PATH`. A path starts at the tool's folder, never at one that a caller chose. */
export function programPath(folder: string, written: string): string {
  return path.basename(written) === written ? written : localPath(folder, written);
}
