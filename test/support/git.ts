import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { tempFolder, writeFiles } from './folders.js';
import { connect } from './server.js';

const USER = '[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n';

/** Newer versions of git detach their housekeeping, which would go on writing after the test's command has returned. */
const NO_MAINTENANCE = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'maintenance.auto', GIT_CONFIG_VALUE_0: 'false' };

/** One allowed folder for repositories, a user with a global config, and a server that runs as that user. */
export async function gitSetup(flags = [], globalConfig = '') {
  const home = tempFolder({ '.gitconfig': USER + globalConfig });
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1' };
  const folder = tempFolder();
  const serve = (...args) => connect(['--toolsets', 'files,git', ...args], { env });
  const server = await serve(folder, ...flags);

  function repositoryAt(root) {
    const run = (args, more) =>
      execFileSync('git', args, {
        cwd: root,
        env: { ...env, ...NO_MAINTENANCE, ...more },
        encoding: 'utf8',
        stdio: 'pipe',
      }).trimEnd();
    const inRoot = (call) => (name, args) =>
      call(name, {
        path: root,
        ...args,
        ...(args?.paths && { paths: args.paths.map((file) => path.resolve(root, file)) }),
      }).then((text) => text.replaceAll(`${path.basename(root)}/`, ''));
    return {
      root,
      git: (...args) => run(args),
      gitWith: (variables, ...args) => run(args, variables),
      /** For a command that ends in a conflict. */
      tryGit(...args) {
        try {
          run(args);
        } catch (error) {
          if (error.status !== 1) throw error;
        }
      },
      read: (name) => readFileSync(path.join(root, name), 'utf8'),
      write: (files) => writeFiles(root, files),
      commit(message, files = {}) {
        writeFiles(root, files);
        run(['add', '--all']);
        run(['commit', '--allow-empty', '-m', message]);
        return run(['rev-parse', 'HEAD']);
      },
      /** As the server's, but with paths to and from the repository's root. */
      ok: inRoot(server.ok),
      fails: inRoot(server.fails),
    };
  }

  function repository(files, { parent = folder, init = [] } = {}) {
    const made = repositoryAt(mkdtempSync(path.join(parent, 'repo-')));
    made.git('init', ...init);
    if (files) made.commit('First', files);
    return made;
  }

  /** A clone in the allowed folder, and a colleague's clone of the same remote. `publish` commits there and pushes. */
  function team(files) {
    const elsewhere = tempFolder();
    const colleague = repository(files, { parent: elsewhere });
    const remote = path.join(elsewhere, 'remote.git');
    colleague.git('init', '--bare', remote);
    colleague.git('remote', 'add', 'origin', remote);
    colleague.git('push', '-u', 'origin', 'main');
    const repo = repositoryAt(mkdtempSync(path.join(folder, 'repo-')));
    repo.git('clone', remote, '.');
    function publish(changed) {
      const id = colleague.commit('Theirs', changed);
      colleague.git('push', 'origin', 'HEAD');
      return id;
    }
    return { repo, colleague, remote, publish };
  }

  return { team, ...server, folder, home, serve, repository, repositoryAt };
}

export function script(file, body) {
  writeFiles(path.dirname(file), { [path.basename(file)]: `#!/bin/sh\n${body}\n` });
  chmodSync(file, 0o755);
  return file;
}

/** A program that notes each time that it is run. */
export function tripwire(body = '') {
  const folder = tempFolder();
  const log = path.join(folder, 'log');
  const program = script(path.join(folder, 'program'), `echo "ran $*" >> ${log}\n${body}`);
  return { program, runs: () => (existsSync(log) ? readFileSync(log, 'utf8') : '') };
}
