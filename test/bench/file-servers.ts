import { fileURLToPath } from 'node:url';
import { pegboard, RawClient } from './client.js';
import { peerProgram, scratchFolder } from './scratch.js';

const bareServer = fileURLToPath(new URL('bare-server.cjs', import.meta.url));

/** Each job as a tool and its arguments, in the official server's terms. */
const usual = {
  read: (path) => ['read_file', { path }],
  list: (path) => ['list_directory', { path }],
  find: (path, word) => ['search_files', { path, pattern: `**/${word}*` }],
  edit: (path, oldText, newText) => ['edit_file', { path, edits: [{ oldText, newText }] }],
  write: (path, content) => ['write_file', { path, content }],
};

/** Pegboard, then its peers: how each starts on a folder, and the jobs that it can do. */
export const fileServers = {
  pegboard: {
    ...usual,
    // With room for 3,000 entries in one reply, which the peers give too.
    command: (folder) => [
      [pegboard, folder, '--max-result-bytes=100000'],
      { env: { PEGBOARD_STATE_DIR: scratchFolder() } },
    ],
    list: (path, limit) => ['list_directory', { path, limit }],
    search: (path, pattern) => ['search_content', { path, pattern }],
  },
  official: {
    ...usual,
    command: (folder) => [[peerProgram('@modelcontextprotocol/server-filesystem', '2026.8.31'), folder]],
  },
  'agent-infra': {
    ...usual,
    command: (folder) => [
      [peerProgram('@agent-infra/mcp-server-filesystem', '1.2.29'), '--allowed-directories', folder],
    ],
    find: (path, pattern) => ['search_files', { path, pattern }],
  },
  fast: {
    command: (folder) => [[peerProgram('fast-filesystem-mcp', '3.5.2'), '--allow', folder]],
    read: (path) => ['fast_read_file', { path }],
    list: (path, page_size) => ['fast_list_directory', { path, page_size }],
    find: (path, pattern) => ['fast_search_files', { path, pattern }],
    search: (path, pattern) => ['fast_search_code', { path, pattern, context_lines: 0 }],
    edit: (path, old_text, new_text) => ['fast_edit_block', { path, old_text, new_text }],
    write: (path, content) => ['fast_write_file', { path, content }],
  },
  // It needs Node 24, so it runs only where NODE_24 names that program.
  ...(process.env.NODE_24 && {
    j0hanz: {
      command: (folder) => [
        // The release of re2-wasm that it asks for was not to be had.
        [peerProgram('@j0hanz/filesystem-mcp', '2.5.0', { '@adguard/re2-wasm': '1.2.0' }), folder],
        { node: process.env.NODE_24 },
      ],
      read: (path) => ['read', { path }],
      list: (path, maxEntries) => ['list', { path, maxEntries }],
      find: (path, word) => ['find_files', { path, pattern: `**/${word}*` }],
      search: (path, searchPattern) => ['search_text', { path, searchPattern }],
      edit: (path, oldText, newText) => ['edit', { path, edits: [{ oldText, newText }] }],
      write: (path, content) => ['create', { files: [{ path, content, overwrite: true }] }],
    },
  }),
  'bare SDK': { command: () => [[bareServer, '--sdk']], read: usual.read, list: usual.list },
  'bare Node': {
    command: () => [[bareServer]],
    read: usual.read,
    list: usual.list,
    edit: usual.edit,
    write: usual.write,
  },
};

/** Starts them all. `each(job, prepare)` then gives the contestants that `compare` takes. */
export async function startFileServers(folder) {
  const clients = {};
  for (const [name, { command }] of Object.entries(fileServers)) {
    clients[name] = await new RawClient(...command(folder)).handshake();
  }
  return async function each(job, prepare) {
    const contestants = {};
    for (const [name, client] of Object.entries(clients).filter(([name]) => fileServers[name][job])) {
      const work = prepare((inputs, expected) => client.call(...fileServers[name][job](...inputs), expected), name);
      try {
        await work();
        contestants[name] = work;
      } catch (error) {
        if (name === 'pegboard') throw error;
        console.log(`  (${name} is left out of the next job: ${error.message.replace(/\s+/g, ' ').slice(0, 140)})`);
      }
    }
    return contestants;
  };
}
