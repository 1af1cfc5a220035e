// The least that Node can do for each job: no validation, no fence and, without `--sdk`, no SDK. It shows how much is
// left to gain.
const { readdirSync, readFileSync, renameSync, writeFileSync } = process.getBuiltinModule('node:fs');

/** A write, an fsync and a rename: the least that survives a crash. */
function writeSafely(path, content) {
  writeFileSync(`${path}.tmp`, content, { flush: true });
  renameSync(`${path}.tmp`, path);
  return path;
}

const tools = {
  read_file: ({ path }) => readFileSync(path, 'utf8'),
  list_directory: ({ path }) =>
    readdirSync(path, { withFileTypes: true })
      .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
      .join('\n'),
  write_file: ({ path, content }) => writeSafely(path, content),
  edit_file: ({ path, edits: [{ oldText, newText }] }) =>
    writeSafely(path, readFileSync(path, 'utf8').replace(oldText, newText)),
};

const callTool = ({ name, arguments: args }) => ({ content: [{ type: 'text', text: tools[name](args) }] });

function serveAlone() {
  let unfinished = '';
  process.stdin.setEncoding('utf8').on('data', (text) => {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop();
    for (const { id, method, params } of lines.map((line) => JSON.parse(line))) {
      const result = method === 'tools/call' ? callTool(params) : { tools: Object.keys(tools) };
      if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, result })}\n`);
    }
  });
}

async function serveOnSdk() {
  const { Server } = await import('@modelcontextprotocol/sdk/server/index.js');
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  const { CallToolRequestSchema, ListToolsRequestSchema } = await import('@modelcontextprotocol/sdk/types.js');
  const server = new Server({ name: 'bare', version: '0' }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: Object.keys(tools) }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => callTool(params));
  await server.connect(new StdioServerTransport());
}

if (process.argv.includes('--sdk')) void serveOnSdk();
else serveAlone();
