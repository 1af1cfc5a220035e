import { expect, test } from '@jest/globals';
import { chmodSync } from 'node:fs';
import path from 'node:path';
import { batchArguments, findProgram } from '../../../src/system/process/programs.js';
import { runProcess } from '../../../src/system/process/run.js';
import { onCleanup } from '../../support/cleanup.js';
import { tempFolder } from '../../support/folders.js';
import { ended } from '../../support/server.js';
import { newHost } from './fixtures.js';

const node = (source, ...args) => ({ program: process.execPath, args: ['-e', source, '--', ...args] });
const FLOOD = `const more = () => process.stdout.write('x'.repeat(1e6), more); more()`;

test('passes arguments and input as they are, and gives both outputs and the exit code', async () => {
  const source = `process.stdin.pipe(process.stdout); console.error(process.argv[1]); process.exitCode = 3`;
  const { code, stdout, stderr } = await runProcess(newHost(), { ...node(source, '$HOME; *'), stdin: 'żółw' });
  expect([code, String(stdout), String(stderr)]).toEqual([3, 'żółw', '$HOME; *\n']);
});

test("a child gets what is added for it, and none of the server's secrets", async () => {
  const host = newHost({ PATH: process.env.PATH, API_KEY: 'secret' });
  const { stdout } = await runProcess(host, { ...node('console.log(JSON.stringify(process.env))'), env: { A: '1' } });
  expect(JSON.parse(stdout)).toMatchObject({ A: '1', PATH: process.env.PATH });
  expect(String(stdout)).not.toContain('secret');
});

test('stops a program that prints too much', async () => {
  await expect(runProcess(newHost(), node(FLOOD))).rejects.toThrow('over 16 MB');
});

test('streamed output has no limit, and can be stopped', async () => {
  let bytes = 0;
  const onOutput = (chunk) => ((bytes += chunk.length) > 20e6 ? 'stop' : undefined);
  expect(await runProcess(newHost(), { ...node(FLOOD), onOutput })).toMatchObject({ stopped: true });
});

test('an abort ends the whole tree, even if it ignores the request', async () => {
  const stubborn = `process.on('SIGTERM', () => {}); console.log(process.pid); setInterval(() => {}, 1000)`;
  const source = `process.on('SIGTERM', () => {});
    child_process.spawn(process.execPath, ['-e', process.argv[1]], { stdio: 'inherit' })`;
  const controller = new AbortController();
  let pid;
  const onOutput = (chunk) => ((pid = Number(chunk)), controller.abort(new Error('enough')));
  const running = runProcess(newHost(), { ...node(source, stubborn), signal: controller.signal, onOutput });
  await expect(running).rejects.toThrow('enough');
  await ended([pid]);
});

test('does not wait for what a program leaves running', async () => {
  const source = `const left = child_process.spawn(process.execPath, ['-e', 'setTimeout(() => {}, 1e5)'], { stdio: 'inherit' });
    left.unref(); console.log(left.pid)`;
  const { code, stdout } = await runProcess(newHost(), node(source));
  onCleanup(() => process.kill(Number(stdout)));
  expect(code).toBe(0);
});

test.each([
  [{ program: 'no-such-program', args: [] }, '"no-such-program" was not found'],
  [{ ...node(''), cwd: '/no/such/folder' }, 'does not exist'],
  [node('', 'a\0b'), 'NUL character'],
  [node('', 'x'.repeat(3e6)), 'too long'],
])('says why a program cannot start (%#)', async (command, reason) => {
  await expect(runProcess(newHost(), command)).rejects.toThrow(reason);
});

test('a bare name is never a program in the working folder', () => {
  const folder = tempFolder({ 'tool.cmd': '' });
  const file = path.join(folder, 'tool.cmd');
  chmodSync(file, 0o755);
  const relative = ['.', '', path.relative('.', folder)].join(path.delimiter);
  expect(findProgram('tool.cmd', { PATH: relative }, folder)).toBeUndefined();
  expect(findProgram('tool.cmd', { PATH: folder })).toBe(file);
  expect(findProgram('./tool.cmd', {}, folder)).toBe(file);
});

test("a batch file's arguments stay inside their quotes", () => {
  expect(batchArguments('a.cmd', ['" & calc', '%PATH%', 'C:\\a\\']).at(-1)).toBe(
    '""a.cmd" """ & calc" "%%cd:~,%PATH%%cd:~,%" "C:\\a\\\\""',
  );
  expect(() => batchArguments('a.cmd', ['a\nb'])).toThrow('line break');
});

test('says so when a script has Windows line ends', async () => {
  const program = path.join(tempFolder({ script: '#!/bin/sh\r\necho\r\n' }), 'script');
  chmodSync(program, 0o755);
  await expect(runProcess(newHost(), { program, args: [] })).rejects.toThrow('#! line');
});

test('a slow reader of a stream gets all of it, and input may come late or fail to', async () => {
  const echo = node('process.stdin.pipe(process.stdout)');
  let bytes = 0;
  const onOutput = ({ length }) => {
    bytes += length;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  };
  await runProcess(newHost(), { ...echo, stdin: Promise.resolve('x'.repeat(1e6)), onOutput });
  expect(bytes).toBe(1e6);
  const { code, stdout } = await runProcess(newHost(), { ...echo, stdin: Promise.reject(new Error('None')) });
  expect([code, stdout.length]).toEqual([0, 0]);
});
