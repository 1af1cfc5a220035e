import type { Host } from '../../core/host.js';
import { isObject, type JsonObject } from '../../core/json.js';
import type { ToolResult } from '../../core/result.js';
import { count, quote } from '../../core/text.js';
import { version } from '../../generated/version.js';
import { parseExactJson } from '../../own-tools/bindings/exact-json.js';
import { runProcess } from '../../system/process/run.js';
import type { Finding } from './examine.js';
import type { Launch } from './launch.js';

/** As long as the least patient client waits for a start. */
const START_SECONDS = 10;
/** Longer than a call's deadline, so that a database that hangs is named by the server. */
const DATABASE_SECONDS = 45;

/** Starts the server, lists its tools and asks each database for a row. */
export async function probe(host: Host, launch: Launch, databases: string[]): Promise<Finding[]> {
  const seconds = databases.length > 0 ? DATABASE_SECONDS : START_SECONDS;
  const signal = AbortSignal.timeout(seconds * 1000);
  const finished = await runProcess(host, { ...launch, stdin: conversation(databases), signal }).catch(
    (error: unknown) => {
      if (!signal.aborted) throw error;
    },
  );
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
    const said = finished.stderr
      .toString()
      .replace(/^\s+at .*\n/gm, '')
      .trim()
      .split('\n')
      .slice(-10)
      .join('\n');
    const text = `The server ended with ${finished.killedBy ?? `code ${finished.code}`} before it listed its tools.\n${said}`;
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
  return [
    ...findings,
    ...databases.map((name) => databaseFinding(name, results.get(`database ${name}`) as ToolResult | undefined)),
  ];
}

function conversation(databases: string[]): string {
  const clientInfo = { name: 'pegboard doctor', version };
  const messages = [
    { id: 'hello', method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 'tools', method: 'tools/list' },
    ...databases.map((database) => ({
      id: `database ${database}`,
      method: 'tools/call',
      params: { name: 'query_database', arguments: { database, sql: 'select 1' } },
    })),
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
  const [said] = result?.content ?? [];
  return {
    text: `The database ${quote(name)} does not work. ${said?.type === 'text' ? said.text : ''}`,
    fix: 'Start the database, or correct its URL or account in the entry.',
  };
}
