import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createHash } from 'node:crypto';
import { createServer } from 'node:net';
import path from 'node:path';
import { Variables } from '../../../src/core/variables.js';
import { tempFolder } from '../../support/folders.js';
import { listen } from '../../support/loopback.js';
import { connect, run } from '../../support/server.js';
import { nodeScript, schemaFile, toolFile } from '../../support/tool-files.js';

const WORD = 'sunflower';
const random = (seed, encoding, length) => createHash('sha512').update(String(seed)).digest(encoding).slice(0, length);
const PRINT = 'console.log(process.argv.slice(1).join(" "), process.env.OTHER, process.env.DB_PASSWORD)';
const command = (...words) => ({ command: [...nodeScript(PRINT), ...words] });
const http = (more) => ({ http: { url: '${API}/', ...more } });

/** Tools that give back the value of V, which is an ordinary word. */
const CREDENTIAL_USES = {
  header: http({ headers: { 'X-Anything': '${V}' } }),
  basic_user: http({ basicAuth: { username: '${V}' } }),
  basic_password: http({ basicAuth: { username: 'ann', password: '${V}' } }),
  query: http({ query: { api_key: '${V}' } }),
  in_url: http({ url: '${API}/?a=1&access_token=${V}' }),
  json: http({ method: 'POST', json: { login: { password: '${V}' } } }),
  form: http({ method: 'POST', form: { client_secret: '${V}' } }),
  body: http({ method: 'POST', body: '{"token": "${V}"}' }),
  url_password: command('postgres://ann:${V}@db.test/shop'),
  url_user: command('https://${V}:${UNSET:-a/b}@git.test/'),
  flag: command('--password', '${V}'),
  joined_flag: command('--api-key=${V}'),
  short_flag: command('-p${V}'),
  optional_flag: command({ if: 'b', then: 'x', else: ['--pass', '${V}'] }),
  user_flag: command('-u', 'ann:${V}'),
  header_flag: command('-H', 'X-Anything: ${V}'),
  env: { ...command(), env: { DB_PASSWORD: '${V}' } },
  overruled: { ...command('${V}'), mask: { V: true } },
};
const PLAIN_USES = {
  word: command('--stage', '${V}'),
  after_secret: command('--token=x', '${V}'),
  author: command('--author=${V}'),
  url_path: http({ url: '${API}/${V}/ann@mail.test' }),
  plain_query: http({ query: { stage: '${V}' } }),
  plain_env: { ...command(), env: { OTHER: '${V}' } },
  exempt: { ...http({ headers: { 'X-Stage': '${V}' } }), mask: { V: false } },
};
let api, env, tools, server;

beforeAll(async () => {
  api = await listen(({ url, headers, body }) => {
    return { url, headers, body, login: atob(headers.authorization?.slice('Basic '.length) ?? '') };
  });
  const project = tempFolder();
  env = { API: api.origin, V: WORD, STAGE: 'production', ACCOUNT: '12345678', PROJECT_DIR: project, DOOR: '4711' };
  const uses = Object.entries({ ...CREDENTIAL_USES, ...PLAIN_USES });
  const handled = {
    module: '../print.mjs',
    env: { A_TOKEN: '${V}', B: '${STAGE}', C: '${DOOR}' },
    mask: { DOOR: true },
  };
  tools = tempFolder({
    ...Object.fromEntries(uses.map(([name, keys]) => [`${name}.json`, toolFile(keys, { 'b?': 'string' })])),
    'deploy.json': toolFile(command('re${STAGE}', '99${ACCOUNT}00', '-p', '${PROJECT_DIR}/a.txt')),
    'prompts/handled.json': schemaFile('x-prompt', handled),
    'resources/handled.json': schemaFile('x-resource', { uri: 'handled://', ...handled }),
    'print.mjs': 'export default () => [process.env.A_TOKEN, process.env.B, process.env.C].join(" ");',
  });
  server = await connect(['--tools', tools], { env });
});
afterAll(() => api.close());

test.each(Object.keys(CREDENTIAL_USES))('a variable is masked for its use: %s', async (name) => {
  const text = await server.ok(name);
  expect(text).toContain('${V}');
  expect(text).not.toContain(WORD);
});

test.each(Object.keys(PLAIN_USES))('a variable comes back unchanged: %s', async (name) => {
  expect(await server.ok(name)).toContain(WORD);
});

test('a stage, an account number and a folder come back unchanged', async () => {
  expect(await server.ok('deploy')).toContain(`reproduction 991234567800 -p ${env.PROJECT_DIR}/a.txt`);
});

test('prompts and resources mask in the same way, and a short value on request', async () => {
  const { messages } = await server.client.getPrompt({ name: 'handled' });
  const { contents } = await server.client.readResource({ uri: 'handled://' });
  expect([messages[0].content.text, contents[0].text]).toEqual(Array(2).fill('${V} production ${DOOR}'));
});

test('check lists the variables that are not masked, and still passes', async () => {
  const cwd = tempFolder({
    'tools/a.json': toolFile({ command: ['node', '${STAGE}', '${A_TOKEN}', '${SHORT_TOKEN}'] }),
    'tools/b.json': toolFile({ command: ['node', '${STAGE}', '--password', '${V}'] }),
  });
  const options = { cwd, env: { ...env, A_TOKEN: WORD, SHORT_TOKEN: 'abc' } };
  expect(await run(['check', 'tools'], options)).toMatchObject({
    code: 0,
    stdout: `Not masked in results (for a secret, add "mask": { "NAME": true }):
  SHORT_TOKEN, in ${path.join('tools', 'a.json')}
  STAGE, in 2 files
2 files checked: no problems.\n`,
  });
  const { unmasked } = JSON.parse((await run(['check', 'tools', '--json'], options)).stdout);
  expect(unmasked.map(({ variables }) => variables)).toEqual([['STAGE', 'SHORT_TOKEN'], ['STAGE']]);
});

test("a database URL's password is masked where a failure to connect repeats it", async () => {
  // A PostgreSQL server that answers each login with an error that holds the password.
  const fields = Buffer.from(`SFATAL\0C28P01\0Mno ${WORD} in production\0\0`);
  const refusal = Buffer.concat([Buffer.from([0x45, 0, 0, 0, fields.length + 4]), fields]);
  const database = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.end(refusal)));
  await new Promise((resolve) => database.listen(0, '127.0.0.1', resolve));
  const rest = `@127.0.0.1:${database.address().port}`;
  try {
    for (const url of [`postgres://ann:\${V}${rest}/\${STAGE}?sslmode=disable`, '${SHOP}']) {
      const SHOP = `postgres://ann:${WORD}${rest}/shop?sslmode=disable`;
      const { fails } = await connect(['--database', `shop=${url}`], { env: { ...env, SHOP } });
      expect(await fails('query_database', { sql: 'select 1' })).toMatch(/no \$\{(V|SHOP)\} in production/);
    }
  } finally {
    database.close();
  }
});

describe('by its name and value alone, a variable', () => {
  const shown = (name, value, text = value) => {
    const variables = new Variables({ [name]: value });
    variables.value(name);
    return variables.redact(text);
  };

  test.each(
    'SLACK_TOKEN_USER SSHPASS ADMINPASS MASTERKEY LICENSEKEY MNEMONIC GITHUB_TOKEN API_KEY KEY PGPASSWORD DB_PASS MYSQL_PWD CLIENT_SECRET_2 apiKey GH_PAT SENTRY_DSN SLACK_WEBHOOK_URL AUTH SESSION_COOKIE'.split(
      ' ',
    ),
  )('is masked as %s', (name) => expect(shown(name, WORD)).toBe(`\${${name}}`));

  test.each(
    'AUTH_USER OAUTH_SCOPE TOKEN_ISSUER S3_KEY_PREFIX PROXY_BYPASS HOTKEY STAGE AUTHOR TOKEN_FILE AUTH_URL JIRA_PROJECT_KEY KEYBOARD COMPASS TOKENIZER ACCOUNT_ID'.split(
      ' ',
    ),
  )('is not masked as %s', (name) => expect(shown(name, WORD)).toBe(WORD));

  test.each([
    'https://hooks.chat.test/services/T1/B2/abc',
    'https://chat.test/api/webhooks/1/abc',
    `https://api.test/bot1:${random(1, 'base64url', 35)}/send`,
    'mysql://ann:a/b@db.test/shop',
    'Server=db.test;User Id=ann;Password=tea',
    'https://files.test/a?sv=1&sig=abc',
    '123e4567-e89b-12d3-a456-426614174000',
    `/${random(2, 'base64', 39)}`,
    '-----BEGIN PRIVATE KEY-----\nabc',
  ])('is masked with the value %j', (value) => expect(shown('V', value)).toBe('${V}'));

  test.each([
    'my-company-production-eu-west-1',
    'k8s-prod-ec2-s3-us-east-1',
    'CustomerRelationshipManagement',
    'JohnDoe/MyWebApp',
    'PowerShell/PSReadLine',
    'AdventureWorksDW2019',
    'AWSServiceRoleForECS',
    '4000123412341234',
    'https://api.example.test:8443/v2/users/ann@mail.test',
    'ann.smith@example.test',
    '2026-05-01T10:00:00Z',
    '/srv/www/Project2026/releases/v12',
    'C:\\Users\\Ann\\Documents\\Reports2026',
  ])('is not masked with the value %j', (value) => expect(shown('V', value)).toBe(value));

  test('is not masked if it is a path that exists, whatever its name', () => {
    const folder = tempFolder();
    expect(shown('APPLICATION_CREDENTIALS', folder)).toBe(folder);
    expect(shown('PASSWORD', '/sunflower')).toBe('${PASSWORD}');
  });

  test("is masked where only a URL's password or token is repeated", () => {
    const token = random(3, 'hex', 32);
    expect(shown('V', 'redis://ann:sun%40flower@db.test', 'bad sun@flower')).toBe('bad ${V}');
    expect(shown('V', `https://chat.test/send/${token}`, `Cannot POST /send/${token}`)).toBe('Cannot POST /send/${V}');
  });

  test.each([`Bearer ${WORD}`, `Authorization: Token ${WORD}`, `X-Api-Key: ${WORD}`])(
    'is masked where only the token of %j is repeated',
    (value) => expect(shown('AUTH', value, `No token ${WORD}`)).toBe('No token ${AUTH}'),
  );

  test('is masked if it is a random key of 32 characters or more', () => {
    const encoding = fc.constantFrom('hex', 'base64', 'base64url');
    const property = fc.property(fc.nat(), encoding, fc.integer({ min: 32, max: 80 }), (...key) => {
      expect(shown('V', random(...key))).toBe('${V}');
    });
    fc.assert(property, { seed: 12, numRuns: 2000 });
  });
});
