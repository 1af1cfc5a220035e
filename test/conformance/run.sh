#!/usr/bin/env bash
# Runs the official conformance suites against the built server. Needs Node 22 or later, and installs them from npm.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null && wait; rm -rf "$work"' EXIT
cd "$work"

echo '{}' >package.json
npm install --ignore-scripts --loglevel=error \
  earlier@npm:@modelcontextprotocol/conformance@0.1.16 \
  latest@npm:@modelcontextprotocol/conformance@0.2.0-alpha.12

# A copy, as two fixtures add files to their own folder.
cp -R "$here/fixtures" fixtures
PEGBOARD_STATE_DIR=$work/state node "$here/../../dist/index.js" \
  --http --host 127.0.0.1 --port 0 --no-auth --tools fixtures 2>server.log &
server=$!
until url=$(grep -o 'http://.*/mcp' server.log); do
  kill -0 "$server" || { cat server.log; exit 1; }
  sleep 0.1
done

# One scenario gives these as little as half a second, which a busy machine can spend on starting a handler's process.
warm_up() {
  node --input-type=module - "$url" "$@" <<'JS'
const [url, ...names] = process.argv.slice(2);
for (const name of names) {
  await fetch(url, { method: 'POST', body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name } }) });
}
JS
}

# Shows a suite's summary, or all that it said if it fails.
suite() {
  node "node_modules/$1/dist/index.js" server --url "$url" "${@:2}" >suite.log 2>&1 || { cat suite.log; return 1; }
  # When it passes, these two kinds of line count only the unscored scenarios' failures, which it lists again below.
  sed -n '/=== SUMMARY/,$p' suite.log | grep -v -e '^Total:' -e '^✗'
}
suite earlier
warm_up test_streaming_elicitation test_logging_tool test_trigger_tool_change test_trigger_prompt_change
suite latest --requirements 2026-07-28
