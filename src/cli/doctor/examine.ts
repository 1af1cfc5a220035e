import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { messageOf } from '../../core/errors.js';
import type { Host, Settings } from '../../core/host.js';
import { quote } from '../../core/text.js';
import { localPath } from '../../own-tools/bindings/local-path.js';
import { findProgram } from '../../system/process/programs.js';
import { runProcess } from '../../system/process/run.js';
import { expandHome } from '../../workspace/paths.js';
import { parseFlags } from '../flags.js';
import { readSettings, settingFlags } from '../settings.js';
import { ownArgumentsStart, type Launch } from './launch.js';
import { probe } from './probe.js';

export interface Finding {
  text: string;
  /** Only a problem has one. */
  fix?: string;
}

/** Checks an entry in the order in which things go wrong for its client. `reinstall` is the command that rewrites it. */
export async function examine(host: Host, launch: Launch, reinstall: string): Promise<Finding[]> {
  const fatal = await whyItCannotStart(host, launch, reinstall);
  if (fatal) return [fatal];
  let settings: Settings;
  try {
    const { flags, positionals } = parseFlags(launch.args.slice(ownArgumentsStart(launch)), settingFlags, launch.env);
    settings = readSettings(positionals, flags, launch.env);
  } catch (error) {
    return [{ text: messageOf(error), fix: `Correct the entry's "args", or run: ${reinstall}` }];
  }
  return [
    ...[...settings.folders, ...settings.toolFolders].flatMap((folder) => checkFolder(folder, reinstall)),
    ...(await checkTools(host, launch, settings)),
    ...(await probe(host, launch, [...settings.databases.keys()])),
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
  const [major = 0, minor = 0] = version.slice(1).split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    return {
      text: `${program} is Node ${version}, and Pegboard needs 20.19 or later.`,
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

/** By the entry's own `check` command, so that it sees the programs and variables that the server will. */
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
