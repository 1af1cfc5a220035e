import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { messageOf } from '../../core/errors.js';
import type { Host, Settings } from '../../core/host.js';
import { isObject, parseExactJson, type JsonObject } from '../../core/json.js';
import type { ToolResult } from '../../core/result.js';
import { count, quote } from '../../core/text.js';
import { version } from '../../generated/version.js';
import { localPath } from '../../own-tools/local-path.js';
import { isSupportedNode, MIN_NODE } from '../../system/process/node.js';
import { findProgram } from '../../system/process/programs.js';
import { runProcess } from '../../system/process/run.js';
import { expandHome } from '../../workspace/paths.js';
import type { Client } from '../clients/clients.js';
import { ownArgumentsStart, settingsOf, type Launch } from './launch.js';

/** The shortest start-up timeout among the clients. */
const START_SECONDS = 10;
/** Longer than a call's deadline, so that the server itself reports which database hangs. */
const DATABASE_SECONDS = 45;
/** The calls that show that a database works. The first whose tool is not disabled is made. */
const DATABASE_CALLS = [
  { name: 'query_database', args: { sql: 'select 1' } },
  { name: 'describe_database', args: {} },
];

export interface Finding {
  text: string;
  /** Only a problem has one. */
  fix?: string;
}

/**
 * Checks an entry in the order in which its client would hit each failure. `reinstall` is the command that rewrites the
 * entry.
 */
export async function diagnose(host: Host, client: Client, launch: Launch, reinstall: string): Promise<Finding[]> {
  const fatal = await whyItCannotStart(host, launch, reinstall);
  if (fatal) return [fatal];
  let settings: Settings;
  try {
    settings = settingsOf(launch);
  } catch (error) {
    return [{ text: messageOf(error), fix: `Correct the entry's "args", or run: ${reinstall}` }];
  }
  const hasNoFolder = client.lacksRoots && settings.folders.length === 0 && settings.toolsets.includes('files');
  const noFolder = {
    text: `The file tools have no folder: the entry names none, and ${client.title} offers no roots.`,
    fix: `Name one, with: ${reinstall}`,
  };
  return [
    ...(hasNoFolder ? [noFolder] : []),
    ...[...settings.folders, ...settings.toolFolders].flatMap((folder) => checkFolder(folder, reinstall)),
    ...(await checkTools(host, launch, settings)),
    ...(await probe(host, launch, settings)),
  ];
}

async function whyItCannotStart(host: Host, launch: Launch, reinstall: string): Promise<Finding | undefined> {
  const { program, args, env, cwd } = launch;
  if (!findProgram(program, { ...host.env, ...env }, cwd)) {
    return {
      text: `The client cannot find the program ${quote(program)}.`,
      fix: `Write absolute paths, with: ${reinstall}`,
    };
  }
  if (!/^node(\.exe)?$/.test(path.basename(program))) return undefined;
  const version = (await runProcess(host, { ...launch, args: ['--version'] })).stdout.toString().trim();
  if (!isSupportedNode(version)) {
    return {
      text: `${program} is Node ${version}, and Pegboard needs ${MIN_NODE} or later.`,
      fix: `Install a newer Node, and with it run: ${reinstall}`,
    };
  }
  const script = args[ownArgumentsStart(launch) - 1] ?? args[0] ?? '';
  if (existsSync(path.resolve(cwd, script))) return undefined;
  return {
    text: `The server's file ${path.resolve(cwd, script)} is missing.`,
    fix: `Build it with "npm ci" in Pegboard's folder. If that has moved, run: ${reinstall}`,
  };
}

function checkFolder(typed: string, reinstall: string): Finding[] {
  const folder = expandHome(typed, homedir());
  if (!path.isAbsolute(folder)) {
    return [
      {
        text: `The folder ${quote(typed)} is relative, and a client may start anywhere.`,
        fix: `Write absolute paths, with: ${reinstall}`,
      },
    ];
  }
  return existsSync(folder)
    ? []
    : [{ text: `The folder ${folder} does not exist.`, fix: `Make it, or run: ${reinstall}` }];
}

/** Runs `check` with the entry's own command, so that it sees the same programs and variables as the server. */
async function checkTools(host: Host, launch: Launch, { toolFolders }: Settings): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const folder of toolFolders.filter((folder) => existsSync(localPath(launch.cwd, folder)))) {
    const args = [...launch.args.slice(0, ownArgumentsStart(launch)), 'check', folder];
    const { code, stdout, stderr } = await runProcess(host, { ...launch, args });
    if (code === 0) continue;
    findings.push({
      text: `The tools in ${folder} have mistakes:\n${stdout.toString()}${stderr.toString()}`.trim(),
      fix: `Correct them as shown. A variable belongs in the entry's "env".`,
    });
  }
  return findings;
}

/** Starts the server, lists its tools and tries each database. */
async function probe(host: Host, launch: Launch, settings: Settings): Promise<Finding[]> {
  const databases = [...settings.databases.keys()];
  const call = DATABASE_CALLS.find(({ name }) => !settings.disabled.includes(name));
  const calls = call ? databases.map((database) => ({ name: call.name, arguments: { database, ...call.args } })) : [];
  const seconds = databases.length > 0 ? DATABASE_SECONDS : START_SECONDS;
  const signal = AbortSignal.timeout(seconds * 1000);
  const finished = await runProcess(host, { ...launch, stdin: requestsFor(calls), signal }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (!finished)
    return [
      {
        text: `The server did not finish answering in ${seconds} s.`,
        fix: 'Run its command by hand to see what it waits for.',
      },
    ];

  const { results, noise } = readOutput(finished.stdout.toString());
  const findings: Finding[] = [];
  if (noise !== undefined) {
    findings.push({
      text: `Something prints on stdout, which is for the protocol alone: ${quote(noise)}`,
      fix: 'Start node with dist/index.js directly, not through "npm run" or a script, and clear NODE_OPTIONS.',
    });
  }
  const tools = results.get('tools')?.tools as { name: string }[] | undefined;
  if (!tools) {
    const detail = finished.stderr
      .toString()
      .replace(/^\s+at .*\n/gm, '')
      .trim()
      .split('\n')
      .slice(-10)
      .join('\n');
    const text = `The server ended with ${finished.killedBy ?? `code ${finished.code}`} before it listed its tools.\n${detail}`;
    return [
      ...findings,
      {
        text: text.trim(),
        fix: 'Put right what it says. If a file of its own is missing, run "npm ci" in its folder.',
      },
    ];
  }
  findings.push({
    text: `It starts and lists ${count(tools.length, 'tool')}: ${tools.map(({ name }) => name).join(', ')}`,
  });
  for (const name of databases) {
    const untried = { text: `The database ${quote(name)} was not tried, as its built-in tools are disabled.` };
    findings.push(call ? databaseFinding(name, results.get(`database ${name}`) as ToolResult | undefined) : untried);
  }
  return findings;
}

function requestsFor(calls: { name: string; arguments: { database: string } }[]): string {
  const clientInfo = { name: 'pegboard doctor', version };
  const messages = [
    { id: 'hello', method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 'tools', method: 'tools/list' },
    ...calls.map((params) => ({ id: `database ${params.arguments.database}`, method: 'tools/call', params })),
  ];
  return messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
}

/** The result of each request, and the first line that is not a message. */
function readOutput(stdout: string): { results: Map<unknown, JsonObject>; noise: string | undefined } {
  const results = new Map<unknown, JsonObject>();
  let noise: string | undefined;
  for (const line of stdout.split('\n').filter((line) => line.trim())) {
    const message = parseExactJson(line);
    if (!isObject(message) || message.jsonrpc !== '2.0') noise ??= line;
    else if (isObject(message.result)) results.set(message.id, message.result);
  }
  return { results, noise };
}

function databaseFinding(name: string, result: ToolResult | undefined): Finding {
  if (result && !result.isError) return { text: `The database ${quote(name)} answers.` };
  const [detail] = result?.content ?? [];
  return {
    text: `The database ${quote(name)} does not work. ${detail?.type === 'text' ? detail.text : ''}`,
    fix: 'Start the database, or correct its URL or account in the entry.',
  };
}
