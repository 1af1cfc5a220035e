# test/mcp/replicas.test.ts starts its own nginx, on a free port.
need_packages nginx
