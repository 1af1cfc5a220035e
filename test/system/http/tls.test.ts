// Through the built server, as a process takes its trusted authorities from the environment only when it starts.
import { expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { connect as connectSocket } from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { onCleanup } from '../../support/cleanup.js';
import { tempFolder } from '../../support/folders.js';
import { listen } from '../../support/loopback.js';
import { connect } from '../../support/server.js';
import { openMeteoReply, weatherEnv } from '../../support/weather.js';

async function secureServer(subject) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => path.join(tempFolder(), name));
  const flags = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=${subject}`;
  execFileSync('openssl', [...flags.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) });
  const { origin, close } = await listen(({ url }) => openMeteoReply(url), server);
  onCleanup(close);
  return { origin, cert };
}

test.each([
  ['its own address', 'IP:127.0.0.1', /^Rome, Lazio/],
  ['another name', 'DNS:localhost', /certificate of .* is not trusted/],
])("through a proxy's tunnel, a certificate for %s is checked against the URL", async (_, subject, answer) => {
  const { origin, cert } = await secureServer(subject);
  const proxy = await listen(() => 0);
  onCleanup(proxy.close);
  const tunnels = [];
  proxy.server.on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connectSocket(new URL(origin).port, '127.0.0.1'), socket, () => {});
  });
  const server = await connect([], {
    env: { ...weatherEnv(origin), HTTPS_PROXY: proxy.origin, NODE_EXTRA_CA_CERTS: cert },
  });
  expect((await server.call('get_weather', { city: 'Rome' })).text).toMatch(answer);
  expect(tunnels).toEqual([new URL(origin).host]);
});

test('an unknown authority is refused, with the way to trust it', async () => {
  const server = await connect([], { env: weatherEnv((await secureServer('IP:127.0.0.1')).origin) });
  expect(await server.fails('get_weather', { city: 'Rome' })).toContain('NODE_EXTRA_CA_CERTS');
});
