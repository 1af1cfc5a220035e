import { DatabaseSync } from '@photostructure/sqlite';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { listen } from '../support/loopback.js';
import { openMeteoReply, weatherEnv } from '../support/weather.js';
import { grid, xlsx } from '../support/xlsx.js';
import { pegboard } from './client.js';
import { fillTree, sourceText, writeOrders } from './samples.js';
import { afterJob, scratchFolder } from './scratch.js';

/**
 * A folder, a repository, a database, tools and weather for a server with everything on, and a call for each tool.
 * A call is `[arguments, expected text]`, and may first put things back as it needs them.
 */
export async function workshop(scale) {
  const [folder, remote, home, tools] = [scratchFolder(), scratchFolder(), scratchFolder(), scratchFolder()];
  const at = (name) => path.join(folder, name);
  const { origin, requests, close } = await listen(({ url }) => {
    requests.length = 0;
    return url.pathname === '/echo' ? { said: 'pong' } : openMeteoReply(url);
  });
  afterJob(close);
  const env = { PATH: process.env.PATH, HOME: home, PEGBOARD_STATE_DIR: scratchFolder(), ...weatherEnv(origin) };

  const text = sourceText(80 * scale);
  for (const name of ['a.ts', 'b.ts', 'c.ts']) writeFileSync(at(name), text);
  writeOrders(at('orders.csv'), 1000 * scale);
  fillTree(at('repo'), 100 * scale, 20);
  fillTree(at('flat'), 100 * scale, 100 * scale, '');

  writeFileSync(path.join(home, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n');
  const git = (...args) => execFileSync('git', args, { cwd: at('repo'), env, stdio: 'pipe' });
  git('init', '--bare', remote);
  git('init', '--initial-branch=main');
  git('add', '.');
  git('commit', '-m', 'First');
  git('remote', 'add', 'origin', remote);
  git('push', '-u', 'origin', 'main');

  const database = new DatabaseSync(at('shop.db'));
  database.exec(`create table items as with recursive n(id) as (select 1 union all select id + 1 from n limit ${100 * scale})
    select id, 'item ' || id as name from n`);
  database.close();

  const writeTool = (name, binding, description = name) => {
    const file = {
      description,
      type: 'object',
      properties: { text: { type: 'string', description: 'Text.' } },
      required: ['text'],
    };
    writeFileSync(
      path.join(tools, `${name}.json`),
      JSON.stringify({ ...file, 'x-tool': { effect: 'read', ...binding } }),
    );
  };
  writeFileSync(path.join(tools, 'shout.ts'), 'export default ({ text }: { text: string }) => text.toUpperCase();');
  writeTool('own_module', { module: './shout.ts' });
  writeTool('own_command', { command: ['echo', '{{text}}'] });
  writeTool('own_http', { http: { url: `${origin}/echo`, query: { text: '{{text}}' } } });
  writeTool('own_sql', { sql: { database: 'shop', statement: 'select :text as said' } });

  const rows = Array.from({ length: 100 * scale }, (_, row) => [row, `=A${row + 1}*2`]);
  writeFileSync(at('book.xlsx'), xlsx({ Costs: grid(rows) }));

  let turn = 0;
  const fresh = (contents = text) => {
    mkdirSync(at('scratch'), { recursive: true });
    writeFileSync(at(`scratch/${++turn}.ts`), contents);
    return `scratch/${turn}.ts`;
  };
  const freshFolder = () => {
    const names = Array.from({ length: 10 * scale }, (_, index) => `scratch/${turn + 1}/${index}.ts`);
    mkdirSync(at(`scratch/${++turn}`), { recursive: true });
    for (const name of names) writeFileSync(at(name), sourceText(80));
    return { path: `scratch/${turn}`, names };
  };
  const changeInRepository = (name) => writeFileSync(at(`repo/${name}`), `${sourceText(8 * scale)}turn ${++turn}\n`);
  changeInRepository('open.ts');
  const words = 'One two. '.repeat(200 * scale);
  const long = JSON.stringify({ text: 'One two. '.repeat(10_000) });
  const cut = execFileSync(process.execPath, [pegboard, 'call', 'own_command', long, `--tools=${tools}`], { env });
  const nextPart = JSON.parse(/call get_next_part with (\{.*?\})/.exec(String(cut))[1]);
  const calls = {
    greet: () => [{ name: 'Ada' }, 'Hello, Ada!'],
    add: () => [{ a: 0.1, b: 0.2 }, '= 0.3'],
    calculate: () => [{ a: 6, b: 7, operation: 'multiply' }, '= 42'],
    analyze_text: () => [{ text: words }, `${400 * scale}`],
    generate_password: () => [{ length: 16 * scale }, 'password'],
    get_system_stats: () => [{}, 'Uptime'],
    read_file: () => [{ path: 'a.ts' }, 'value79 '],
    read_multiple_files: () => [{ paths: ['a.ts', 'b.ts'] }, 'b.ts'],
    analyze_csv_file: () => [{ path: 'orders.csv' }, `:${1000 * scale},`],
    query_files: () => [
      { tables: [{ path: 'orders.csv' }], sql: "select count(*) || ' orders' from orders" },
      `${1000 * scale} orders`,
    ],
    export_query: () => [
      { path: `${fresh('')}.xlsx`, tables: [{ path: 'orders.csv' }], sql: 'from orders' },
      `${scale},000 rows`,
    ],
    show_chart: () => [
      {
        tables: [{ path: 'orders.csv' }],
        sql: "select count(*) || ' orders', count(*) from orders",
        chart: { type: 'bar' },
      },
      `${1000 * scale} orders`,
    ],
    list_directory: () => [{ path: 'flat' }, 'needle.js'],
    directory_tree: () => [{ path: 'repo' }, 'part-0/'],
    search_files: () => [{ path: 'repo', pattern: 'needle' }, 'needle.js'],
    search_content: () => [{ path: 'repo', pattern: 'findTheNeedle' }, 'needle.js'],
    get_file_info: () => [{ path: 'a.ts' }, 'a.ts'],
    check_file_exists: () => [{ path: 'a.ts' }, 'true'],
    list_allowed_directories: () => [{}, folder],
    write_file: () => [{ path: fresh('old'), content: text }, '.ts'],
    edit_file: () => [{ path: fresh(), edits: [{ oldText: 'value40 ', newText: 'changed ' }] }, 'changed'],
    edit_spreadsheet: () => [{ path: 'book.xlsx', cells: [{ cell: 'A1', value: ++turn }] }, 'is opened: B1'],
    create_directory: () => [{ path: `${fresh('')}.d` }, '.ts.d'],
    copy_file: () => [{ source: 'a.ts', destination: `${fresh('')}.copy` }, '.copy'],
    move_file: () => [{ source: fresh(), destination: `scratch/${turn}.moved` }, '.moved'],
    delete_file: () => [{ path: fresh() }, '.ts'],
    restore_file: () => (writeFileSync(at('c.ts'), `${text}${++turn}`), [{ path: 'c.ts' }, 'c.ts']),
    move_files: () => [
      { moves: freshFolder().names.map((source) => ({ source, destination: `${source} moved` })) },
      `Moved ${10 * scale} entries`,
    ],
    replace_in_files: () => [
      { path: freshFolder().path, oldText: 'value40 ', newText: 'changed ' },
      `in ${10 * scale} files`,
    ],
    list_changes: () => [{}, 'It is now'],
    undo_changes: () => [{ since: new Date(Date.now() - 100 * scale).toISOString(), dryRun: true }, 'since'],
    get_weather: () => [{ city: 'Tokyo' }, 'Tokyo'],
    get_forecast: () => [{ city: 'Tokyo', days: scale }, 'Tokyo'],
    compare_weather: () => [{ cities: ['Oslo', 'Cairo'] }, 'Cairo'],
    get_air_quality: () => [{ city: 'Delhi' }, 'Delhi'],
    get_weather_history: () => [{ city: 'Lima', start: '2024-01-01', end: `2024-01-${10 + scale}` }, 'Lima'],
    describe_database: () => [{}, 'items'],
    query_database: () => [{ sql: 'select * from items' }, `item ${100 * scale}`],
    git_status: () => [{ path: 'repo' }, 'open.ts'],
    git_diff: () => (changeInRepository('part-0/piece-0/module-0.js'), [{ path: 'repo' }, 'turn']),
    git_log: () => [{ path: 'repo' }, 'Bench'],
    git_show: () => [{ path: 'repo' }, 'Bench'],
    git_blame: () => [{ path: 'repo/part-0/piece-0/module-1.js' }, 'First'],
    git_branches: () => [{ path: 'repo' }, 'origin/main'],
    git_switch: () => [{ path: 'repo', branch: 'topic', create: true, dryRun: true }, 'topic'],
    git_pull: () => [{ path: 'repo' }, 'origin/main'],
    git_commit: () => (
      changeInRepository('log.ts'),
      [{ path: 'repo', message: 'Next', paths: ['repo/log.ts'] }, 'log.ts']
    ),
    git_push: () => (git('commit', '--allow-empty', '-m', 'Next'), [{ path: 'repo' }, 'origin']),
    own_module: () => [{ text: words }, 'ONE TWO.'],
    own_command: () => [{ text: words }, 'One two.'],
    own_http: () => [{ text: 'ping' }, 'pong'],
    own_sql: () => [{ text: words }, 'One two.'],
    get_next_part: () => [nextPart, 'One two.'],
  };
  const flags = [
    '--toolsets=files,data,weather,basics,git',
    `--tools=${tools}`,
    `--database=shop=sqlite:${at('shop.db')}`,
  ];
  return { folder, tools, flags, env, calls, writeTool };
}
