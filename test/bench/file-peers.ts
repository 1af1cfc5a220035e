import { peerProgram } from './scratch.js';

/** The command line of each file server that we are measured against, for a folder. */
export const filePeers = {
  official: (folder) => [peerProgram('@modelcontextprotocol/server-filesystem', '2026.8.31'), folder],
  'agent-infra': (folder) => [
    peerProgram('@agent-infra/mcp-server-filesystem', '1.2.29'),
    '--allowed-directories',
    folder,
  ],
};
