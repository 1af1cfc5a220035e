import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ProgressNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { onCleanup } from './cleanup.js';
import { tempFolder } from './folders.js';
import { childrenOf, isRunning } from './processes.js';

export const projectFolder = fileURLToPath(new URL('../..', import.meta.url));
export const serverFile = path.join(projectFolder, 'dist', 'index.js');

/** Nothing of the developer's own: no home, saved versions, keys or proxies. */
export function cleanEnv(env = {}) {
  const home = tempFolder();
  return {
    PATH: process.env.PATH,
    HOME: home,
    USERPROFILE: home,
    PEGBOARD_STATE_DIR: path.join(home, 'state'),
    ...env,
  };
}

/** Starts the built server and connects the SDK's client to it. `prepare` sees the client before it connects. */
export async function connect(args = [], { env, cwd, capabilities, prepare } = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [serverFile, ...args],
    env: cleanEnv(env),
    cwd,
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr.on('data', (chunk) => (stderr += chunk));
  const client = new Client({ name: 'test', version: '0' }, { capabilities });
  prepare?.(client);
  onCleanup(() => client.close());
  await client.connect(transport);
  // From here on the client checks each result against its tool's output schema.
  await client.listTools();
  return { client, pid: transport.pid, stderr: () => stderr, ...callers(client) };
}

export function callers(client) {
  async function call(name, args = {}, options) {
    const result = await client.callTool({ name, arguments: args }, undefined, options);
    const text = result.content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
    return { text, data: result.structuredContent, isError: result.isError === true, content: result.content };
  }
  const expecting = (isError) => async (name, args, options) => {
    const result = await call(name, args, options);
    if (result.isError !== isError)
      throw new Error(`${name} should have ${isError ? 'failed' : 'worked'}: ${result.text}`);
    return result.text;
  };
  /** `ok` and `fails` return the text, and throw if the call went the other way. */
  return { call, ok: expecting(false), fails: expecting(true) };
}

/**
 * A call's text, and the steps that its handler reported. The SDK's `onprogress` misses a report that is read together
 * with the reply, and gets those that only keep a slow call alive.
 */
export async function withProgress(client, name, args) {
  const steps = [];
  client.setNotificationHandler(ProgressNotificationSchema, ({ params }) => {
    if (params.total !== undefined && Number.isInteger(params.progress)) steps.push(params);
  });
  const { content } = await client.callTool({ name, arguments: args, _meta: { progressToken: name } });
  return { text: content[0].text, steps };
}

/** Starts the built program. `finished` resolves with its exit code and all its output. */
export function start(args = [], { env, cwd } = {}) {
  const child = spawn(process.execPath, [serverFile, ...args], { env: cleanEnv(env), cwd });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.on('error', () => {});
  const finished = once(child, 'close').then(([code]) => ({ code, ...output }));
  onCleanup(async () => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    const children = childrenOf(child.pid);
    child.kill('SIGKILL');
    await finished;
    await ended(children);
  });
  return { child, output, finished };
}

/** Runs the built program to its end. */
export function run(args = [], { input = '', ...options } = {}) {
  const { child, finished } = start(args, options);
  child.stdin.end(input);
  return finished;
}

/** Retries `check` until it stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + 20_000; ; await sleep(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function ended(pids) {
  return eventually(() => {
    const running = pids.filter(isRunning);
    if (running.length > 0) throw new Error(`Still running: ${running.join(', ')}`);
  });
}

/** The arguments that a cut result gives for its next part, if it was cut. */
export function nextArguments(text) {
  const json = /For the next part, call \S+ with (\{.*\})/.exec(text)?.[1];
  return json && JSON.parse(json);
}
