import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { startPegboard } from '../client.js';
import { compare, report, slowestPing } from '../measure.js';
import { scratchFolder } from '../scratch.js';

export default async function git() {
  for (const files of [500, 5000]) await inRepositoryOf(files);
}

async function inRepositoryOf(files) {
  const [home, root, remote] = [scratchFolder(), scratchFolder(), scratchFolder()];
  writeFileSync(path.join(home, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n');
  const env = { PATH: process.env.PATH, HOME: home };
  const bare = async (args, expected = '') => {
    const { stdout } = await promisify(execFile)('git', args, { cwd: root, env, maxBuffer: Infinity });
    if (!stdout.includes(expected)) throw new Error(`git ${args[0]} did not give ${expected}.`);
  };
  let edits = 0;
  const edit = (index) => {
    mkdirSync(path.join(root, `d${index % 50}`), { recursive: true });
    writeFileSync(
      path.join(root, `d${index % 50}`, `f${index}.txt`),
      `${`line of ${index}\n`.repeat(40)}edit ${edits++}\n`,
    );
  };

  await bare(['init', '--initial-branch=main']);
  await bare(['init', '--bare', remote]);
  await bare(['remote', 'add', 'origin', remote]);
  for (let index = 0; index < files; index++) edit(index);
  await bare(['add', '.']);
  for (let index = 0; index < 25; index++) {
    edit(index);
    await bare(['commit', '-am', `Change ${index}`]);
  }
  await bare(['push', '-u', 'origin', 'main']);
  [1, 2, 3].forEach(edit);

  const server = await startPegboard(['--toolsets', 'git', root], env);
  const job = (tool, ours, theirs) =>
    compare(`${tool}, ${files} files`, { pegboard: ours, 'bare git': theirs }, { calls: 10 });
  for (const [tool, command, expected] of [
    ['git_status', ['status', '--short', '--branch'], 'f3.txt'],
    ['git_diff', ['diff', 'HEAD'], '+edit'],
    ['git_log', ['log', '--oneline', '-20'], 'Change 10'],
    ['git_show', ['show'], '+edit'],
    ['git_push', ['push', '--porcelain'], 'up to date'],
  ]) {
    await job(
      tool,
      () => server.call(tool, {}, expected),
      () => bare(command, expected),
    );
  }
  await job(
    'git_commit',
    () => (edit(0), server.call('git_commit', { message: 'Edit', paths: ['d0/f0.txt'] }, 'Committed')),
    async () => {
      edit(0);
      await bare(['add', 'd0/f0.txt']);
      await bare(['commit', '--only', '-m', 'Edit', 'd0/f0.txt'], '1 file changed');
    },
  );
  const firstCommit = () => server.call('git_show', { revision: 'origin/main~24', summary: true }, 'added');
  report(`Slowest ping while a commit of ${files} files is shown`, {
    pegboard: await slowestPing(server, firstCommit),
  });
}
