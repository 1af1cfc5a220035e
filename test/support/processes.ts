import { execFileSync } from 'node:child_process';

/** A process that has ended but was not yet collected counts as gone. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform === 'win32' || !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)]).includes('Z');
  } catch (error) {
    if (error.code === 'ENOENT') throw error;
    return false;
  }
}

/** None on Windows, where children end with their parent. */
export function childrenOf(pid) {
  if (process.platform === 'win32') return [];
  const table = execFileSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' });
  return [...table.matchAll(/(\d+) +(\d+)/g)].flatMap(([, child, parent]) =>
    Number(parent) === pid ? Number(child) : [],
  );
}
