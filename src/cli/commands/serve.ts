import { once } from 'node:events';
import { serveStdio } from '../../mcp/stdio/serve.js';
import { withDispatcher } from '../assemble.js';
import type { Command } from '../command.js';
import { readSettings, settingFlags } from '../settings.js';
import { stopSignal } from '../signals.js';

export default {
  usage: '[DIR…] [flags]',
  description:
    "Serves MCP on stdin and stdout. The file tools may use the folders named here, else BASE_DIR, else the client's roots.",
  flags: settingFlags,
  examples: [
    'pegboard ~/notes',
    'pegboard ~/project --toolsets files,git --read-only',
    'pegboard call add --arg a=0.1 --arg b=0.2',
  ],
  run: ({ flags, positionals, env }) =>
    withDispatcher(readSettings(positionals, flags, env), env, { live: true }, async (dispatcher) => {
      await Promise.race([serveStdio(dispatcher, process.stdin, process.stdout), once(stopSignal(), 'abort')]);
      return 0;
    }),
} satisfies Command;
