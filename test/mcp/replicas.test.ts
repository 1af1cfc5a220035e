import { beforeAll, describe, expect, test } from '@jest/globals';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { onCleanup } from '../support/cleanup.js';
import { tempFolder } from '../support/folders.js';
import { httpAt, message, startHttp, toolCall } from '../support/http.js';
import { eventually, projectFolder } from '../support/server.js';
import { talkativeTools } from './tools.js';

// Debian keeps nginx off an ordinary user's PATH.
const env = { PATH: `${process.env.PATH}${path.delimiter}/usr/sbin` };
const canRun = Boolean(process.env.CI) || spawnSync('nginx', ['-v'], { env }).status === 0;
if (!canRun) console.warn('nginx is not installed, so the test of two replicas is skipped.');

async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Runs the example as it is, but for its ports. */
async function startNginx(replicas) {
  const ports = { 3001: replicas[0].port, 3002: replicas[1].port, 8080: await freePort() };
  const example = readFileSync(path.join(projectFolder, 'examples/nginx/nginx.conf'), 'utf8');
  const folder = tempFolder({ 'nginx.conf': example.replace(/(?<=127\.0\.0\.1:)\d+/g, (port) => ports[port]) });
  chmodSync(folder, 0o755);
  const nginx = spawn('nginx', ['-p', folder, '-e', 'stderr', '-c', 'nginx.conf'], { env, stdio: 'ignore' });
  const exited = once(nginx, 'exit');
  onCleanup(() => nginx.kill() && exited);
  const proxy = httpAt(ports[8080]);
  await eventually(async () => expect((await proxy.send('GET', '/healthz')).status).toBe(200));
  return proxy;
}

(canRun ? describe : describe.skip)('two replicas behind nginx', () => {
  let tools;
  let replicas;
  let proxy;
  beforeAll(async () => {
    tools = talkativeTools();
    replicas = await Promise.all(
      ['a', 'b'].map((name) => startHttp([...tools.flags, '--replica', name, '--rate-limit=0'])),
    );
    proxy = await startNginx(replicas);
  });

  test.each(['/mcp', '/sse'])('keep a session on %s with the replica that began it', async (endpoint) => {
    const { ok } = await proxy.connect(endpoint);
    for (const a of [1, 2, 3, 4]) expect(await ok('add', { a, b: 1 })).toBe(`${a} + 1 = ${a + 1}`);
  });

  test('lose no call, and run none twice, when one is stopped under load', async () => {
    const [stopped, other] = replicas;
    const session = await stopped.session();
    const served = ({ output }, tool) => output.stderr.split(` ${tool} ok `).length - 1;
    const textOf = ({ status, json }) => json?.result.content[0].text ?? `status ${status}`;
    // nginx takes turns, so each replica gets two.
    const slowIds = ['w', 'x', 'y', 'z'];
    const slow = slowIds.map((id) => proxy.post(toolCall('hold', { id })).then(textOf));
    await Promise.all(slowIds.map((id) => tools.marked(`${id}.started`)));

    const wrong = [];
    let sent = 0;
    let last = 20_000;
    const lanes = Array.from({ length: 8 }, async () => {
      while (sent < last) {
        const name = `caller ${sent++}!`;
        const text = textOf(await proxy.post(toolCall('greet', { name })));
        if (!text.includes(name)) wrong.push(text);
      }
    });
    await eventually(() => expect(served(stopped, 'greet')).toBeGreaterThan(100));
    stopped.child.kill('SIGTERM');
    await eventually(() => expect(stopped.output.stderr).toContain('Stopping'));
    slowIds.forEach(tools.release);
    expect((await stopped.finished).code).toBe(0);
    last = sent + 100;
    await Promise.all(lanes);

    expect(wrong).toEqual([]);
    expect(await Promise.all(slow)).toEqual(slowIds.map((id) => `held ${id}`));
    expect(served(stopped, 'hold')).toBe(2);
    await eventually(() => expect(served(stopped, 'greet') + served(other, 'greet')).toBe(sent));
    expect((await proxy.post(message('ping'), session)).status).toBe(404);
  });
});
