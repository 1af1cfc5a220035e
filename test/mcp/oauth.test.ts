import { beforeAll, describe, expect, test } from '@jest/globals';
import { SignJWT, UnsecuredJWT } from 'jose';
import path from 'node:path';
import { onCleanup } from '../support/cleanup.js';
import { stoppedClock } from '../support/clock.js';
import { tempFolder } from '../support/folders.js';
import { authorized, handshake, message, startHttp, TOKEN, toolCall } from '../support/http.js';
import { eventually, run } from '../support/server.js';
import { BOTH_SCOPES, newKey, signingIssuer } from './issuer.js';
import { auditLines, bearer, modern, openStreams, team } from './team.js';

const PUBLIC_URL = 'https://mcp.team.test/mcp';
const WHERE = `resource_metadata="https://mcp.team.test/.well-known/oauth-protected-resource/mcp", scope="${BOTH_SCOPES}"`;
const ping = message('ping');
const write = toolCall('write_file', { path: 'a.txt', content: 'x' });
const inSeconds = (seconds) => Date.now() / 1000 + seconds;

async function startIssuer() {
  const issuer = await signingIssuer(PUBLIC_URL);
  onCleanup(issuer.close);
  return issuer;
}

describe('a resource server', () => {
  let issuer, server, people, log;
  const as = async (claims, key) => bearer(await issuer.sign(claims, key));
  const sessionOf = async (who) => ({
    'mcp-session-id': (await server.post(handshake(), who)).headers['mcp-session-id'],
  });
  beforeAll(async () => {
    issuer = await startIssuer();
    people = team();
    log = path.join(tempFolder(), 'audit.jsonl');
    const env = { ...people.env, PEGBOARD_TOKEN: TOKEN };
    server = await startHttp([tempFolder(), ...issuer.flags, '--audit-log', log], { env });
  });

  test('tells a client with no token where to get one', async () => {
    const headers = { authorization: undefined, host: 'mcp.team.test' };
    expect(await server.post(ping, headers)).toMatchObject({
      status: 401,
      headers: { 'www-authenticate': `Bearer ${WHERE}` },
    });
    for (const suffix of ['', '/mcp']) {
      expect(
        (await server.send('GET', `/.well-known/oauth-protected-resource${suffix}`, { headers })).json,
      ).toMatchObject({
        resource: PUBLIC_URL,
        authorization_servers: [issuer.url],
        scopes_supported: BOTH_SCOPES.split(' '),
      });
    }
  });

  const claims = () => ({ iss: issuer.url, aud: PUBLIC_URL, sub: 'ann', scope: BOTH_SCOPES, exp: inSeconds(600) });
  test.each([
    ['of another issuer', () => issuer.sign({ iss: `${issuer.url}2` })],
    ['for another audience', () => issuer.sign({ aud: 'https://mcp.team.test' })],
    ['for a path in another case', () => issuer.sign({ aud: 'https://mcp.team.test/MCP' })],
    ['for another port', () => issuer.sign({ aud: 'https://mcp.team.test:8443/mcp' })],
    ['whose audience is no text', () => issuer.sign({ aud: [7] })],
    ['with no audience', () => issuer.sign({ aud: undefined })],
    ['that has just expired', () => issuer.sign({ exp: inSeconds(-1) })],
    ['that never expires', () => issuer.sign({ exp: undefined })],
    ['that is not yet valid', () => issuer.sign({ nbf: inSeconds(600) })],
    ['with no subject', () => issuer.sign({ sub: undefined })],
    ['with a line break in its subject', () => issuer.sign({ sub: 'ann\nowner' })],
    ['that is bound to a key', () => issuer.sign({ cnf: { jkt: 'a' } })],
    ['signed with another key', async () => issuer.sign({}, { ...(await newKey()), kid: issuer.keys[0].kid })],
    ['that is not signed', () => new UnsecuredJWT(claims()).encode()],
    [
      'signed with a shared secret',
      () => new SignJWT(claims()).setProtectedHeader({ alg: 'HS256' }).sign(new Uint8Array(32)),
    ],
    ['that is no JWT', () => 'opaque'],
  ])('refuses a token %s', async (_, make) => {
    expect(await server.post(ping, bearer(await make()))).toMatchObject({
      status: 401,
      headers: { 'www-authenticate': `Bearer error="invalid_token", ${WHERE}` },
    });
  });

  test.each([
    [{ aud: 'api://other' }, `its audience is not ${PUBLIC_URL}`],
    [{ iss: 'https://other.test' }, 'its issuer is not http://127.0.0.1'],
    [{ exp: 1 }, 'it has expired'],
    [{ nbf: inSeconds(600) }, 'its time has not yet come'],
    [{ sub: undefined }, 'its "sub" is missing'],
  ])('tells the audit log why it refuses %j, and for whom a proxy asked', async (claims, reason) => {
    const headers = { ...(await as(claims)), 'x-forwarded-for': 'made up, 192.0.2.7' };
    // Strangers' refusals are only counted once there are many in a second.
    await eventually(async () => {
      await server.post(ping, headers);
      expect(auditLines(log).at(-1)).toMatchObject({
        reason: expect.stringContaining(reason),
        forwardedFor: '192.0.2.7',
      });
    });
  });

  test.each([
    [{ scope: 'openid pegboard:reader' }, 403, 403],
    [{ scope: undefined }, 403, 403],
    [{ scope: 'pegboard:read' }, 200, 403],
    [{ scope: 'pegboard:write' }, 200, 200],
    [{ aud: 'HTTPS://MCP.Team.test/mcp' }, 200, 200],
    [{ aud: 'https://mcp.team.test:443/mcp' }, 200, 200],
    [{ scope: undefined, scp: ['pegboard:read', 'pegboard:write'], aud: ['other', PUBLIC_URL] }, 200, 200],
  ])('answers a token with %j by %i for reading and %i for writing', async (claims, ...statuses) => {
    const who = await as(claims);
    const replies = [
      await server.post(toolCall('list_directory', { path: '.' }), who),
      await server.post(write, who),
      await server.post(...modern('tools/call', write.params, who)),
    ];
    expect(replies.map(({ status }) => status)).toEqual([...statuses, statuses[1]]);
    for (const { status, headers, json } of replies) {
      if (status === 403) expect(headers['www-authenticate']).toBe(`Bearer error="insufficient_scope", ${WHERE}`);
      else expect(json.result.isError).toBeUndefined();
    }
  });

  test("gives each request of a session its own token's rights, and says when the tools change", async () => {
    const [writer, reader] = [await as({}), await as({ scope: 'pegboard:read' })];
    const session = await sessionOf(writer);
    const [stream, sse] = await openStreams(server, writer, session);
    const list = async (who) => (await server.post(message('tools/list'), { ...who, ...session })).text;
    expect(await list(reader)).not.toContain('"write_file"');
    await eventually(() => expect(stream.text).toContain('tools/list_changed'));
    expect(await list(writer)).toContain('"write_file"');

    const target = await eventually(() => /\/messages\S+/.exec(sse.text)[0]);
    await server.send('POST', target, { body: message('tools/list'), headers: reader });
    const { tools } = await eventually(() => sse.events().find(({ id }) => id === 1).result);
    expect(tools.map(({ name }) => name)).not.toContain('write_file');
  });

  test("never takes a subject for the owner, a named token's holder, or another with the same email", async () => {
    const email = 'ann@team.test';
    const pairs = [
      [authorized, await as({ sub: 'owner' })],
      [await people.add('ann'), await as({ sub: 'ann' })],
      [await as({ sub: '1', email }), await as({ sub: '2', email })],
    ];
    for (const [first, second] of pairs) {
      expect((await server.post(ping, { ...second, ...(await sessionOf(first)) })).status).toBe(404);
    }
    expect(auditLines(log).at(-1)).toMatchObject({ who: 'oauth:2', label: email, status: 404 });
  });

  test("follows a rotation of the issuer's keys", async () => {
    const [old] = issuer.keys;
    issuer.keys = [await newKey()];
    await eventually(async () => expect((await server.post(ping, await as({}))).status).toBe(200));
    expect((await server.post(ping, await as({}, old))).status).toBe(401);
  });
});

test("ends a token's streams when it expires, and keeps the session for its successor", async () => {
  const [issuer, clock] = [await startIssuer(), stoppedClock()];
  const server = await startHttp(issuer.flags, { env: clock.env });
  const [brief, lasting] = [bearer(await issuer.sign({ exp: clock.now() / 1000 + 1 })), bearer(await issuer.sign())];
  const session = { 'mcp-session-id': (await server.post(handshake(), brief)).headers['mcp-session-id'] };
  // Loads the code of the newer protocol, which must not use up the streams' one second.
  await server.post(...modern('tools/list', {}, brief));
  const streams = await openStreams(server, brief, session);
  expect(streams.map(({ status }) => status)).toEqual([200, 200, 200]);
  await Promise.all(streams.map(({ ended }) => ended));
  clock.advance(2);
  expect((await server.post(ping, { ...brief, ...session })).status).toBe(401);
  expect((await server.post(ping, { ...lasting, ...session })).status).toBe(200);
});

test('starts while its issuer is down, answers 503 meanwhile, and asks it no more than it must', async () => {
  const issuer = await startIssuer();
  issuer.isDown = true;
  const server = await startHttp(issuer.flags, { env: { PEGBOARD_TOKEN: '' } });
  const ann = bearer(await issuer.sign());
  expect((await server.post(ping, ann)).status).toBe(503);
  await eventually(() => expect(server.output.stderr).toMatch(/issuer \S+ cannot be used/));
  expect(server.output.stderr).not.toContain('Token:');
  issuer.isDown = false;
  await eventually(async () => expect((await server.post(ping, ann)).status).toBe(200));
  const asked = issuer.requests.length;
  expect((await server.post(ping, bearer(await issuer.sign({ sub: 'bob' })))).status).toBe(200);
  expect(issuer.requests).toHaveLength(asked);
});

test('says how the issuer spells its own name', async () => {
  const { url } = await startIssuer();
  const { output } = await startHttp(['--oauth-issuer', `${url}/`, '--public-url', PUBLIC_URL]);
  await eventually(() => expect(output.stderr).toContain(`It calls itself "${url}"`));
});

test.each([
  [['--oauth-issuer', 'https://id.invalid'], /go together/],
  [['--oauth-issuer', '', '--public-url', ''], /go together/],
  [['--oauth-issuer', 'http://id.invalid', '--public-url', PUBLIC_URL], /https:/],
  [['--oauth-issuer', 'https://id.invalid', '--public-url', 'https://mcp.team.test'], /full address/],
  [['--oauth-issuer', 'https://id.invalid', '--public-url', `${PUBLIC_URL}?a`], /query/],
  [['--oauth-issuer', 'https://id.invalid', '--public-url', PUBLIC_URL, '--no-auth'], /--no-auth/],
])('refuses to start with %j', async (args, reason) => {
  expect(await run(['--http', ...args])).toMatchObject({ code: 2, stderr: expect.stringMatching(reason) });
});
