import { didYouMean, quote } from '../../core/text.js';
import { Variables } from '../../core/variables.js';
import { withFractions } from '../../sql/fractions.js';
import { bindNamed, isPositional, parseNamed, renderSql, type NamedSql, type SqlDialect } from '../../sql/statement.js';
import { parseDatabaseUrl } from '../../sql/url.js';
import { warning, type Diagnostic } from '../diagnostics.js';
import { cutText, fits } from '../long-results/cut.js';
import { placeholdersIn } from '../placeholders.js';
import type { Binding, UserTool } from './binding.js';
import type { SqlKeys } from './keys.js';

const AT = ['x-tool', 'sql'];
/** The rows to fetch for a tool with no `offset` argument, whose later parts are served from what was kept. */
const MAX_KEPT_BYTES = 1024 * 1024;

export default {
  check(tool) {
    const { database, statement } = tool.keys.sql;
    const known = Object.keys(tool.schema.properties ?? {});
    const inStatement = (message: string, fix: string): Diagnostic => ({ at: [...AT, 'statement'], message, fix });
    const { names, stacked } = parseNamed(statement, dialectOf(tool));
    const diagnostics = [
      ...[...new Set(names)]
        .filter((name) => !known.includes(name))
        .map((name) =>
          isPositional(name)
            ? inStatement(`${name} names no argument.`, 'Write a colon and the name, as in :id.')
            : inStatement(`:${name} is not an argument.`, didYouMean(name, known) ?? 'Add it to "properties".'),
        ),
      ...placeholdersIn(statement)
        .filter((name) => known.includes(name))
        .map((name) => inStatement(`{{${name}}} is not filled in SQL.`, `Write :${name}, with no quotes around it.`)),
    ];
    if (stacked) diagnostics.push(inStatement('There is more than one statement.', 'Make a tool of each.'));
    if (tool.keys.output) {
      diagnostics.push({ at: ['x-tool', 'output'], message: 'An sql tool answers in text.', fix: 'Remove "output".' });
    }
    if (!tool.host.settings.databases.has(database)) {
      const fix = `Start Pegboard with --database ${database}=URL.`;
      diagnostics.push(warning([...AT, 'database'], `No database is named ${quote(database)}.`, fix));
    }
    return diagnostics;
  },

  async bind({ keys, schema, variables, host }) {
    const [{ Databases }, { queryAsText }] = await Promise.all([
      import('../../sql/database.js'),
      import('../../sql/result-text.js'),
    ]);
    const database = host.service(Databases).get(keys.sql.database);
    const parsed = parseNamed(keys.sql.statement, database.dialect);
    const expanded: NamedSql = { ...parsed, pieces: parsed.pieces.map((piece) => variables.expand(piece)) };
    const numbers = parsed.names.filter((name) => isNumber(schema.properties?.[name]?.type));
    const sql = withFractions(expanded, numbers, database.dialect);
    const access = keys.effect === 'read' ? 'read' : 'write';
    const pages = access === 'read' && schema.properties?.offset?.type === 'integer';
    return {
      async run(args, call) {
        const { context } = call;
        const offset = pages ? Math.max(0, Number(args.offset ?? 0)) : undefined;
        const skip = sql.names.includes('offset') ? 0 : (offset ?? 0);
        const query = { statement: bindNamed(sql, args), access, skip, offset } as const;
        if (pages) return queryAsText(database, query, context);
        const maxBytes = Math.max(context.maxBytes, MAX_KEPT_BYTES);
        const text = await queryAsText(database, query, { ...context, signal: context.signal, maxBytes });
        const advice =
          access === 'write' && !fits(text, call.maxBytes) ? ' The change is whole: do not repeat it.' : '';
        // The end is kept, as it counts the rows and says whether a change was committed.
        return cutText(text + advice, call, true);
      },
      describe(args) {
        const statement = bindNamed(sql, args);
        const values = statement.values.map((value, slot) => `$${slot + 1} = ${JSON.stringify(value)}`);
        const heading = `${access === 'read' ? 'Read from' : 'Write to'} ${keys.sql.database}:`;
        return [heading, renderSql(statement, (slot) => `$${slot + 1}`), ...values].join('\n');
      },
    };
  },
} satisfies Binding<SqlKeys>;

/** Whether a schema's `type` is `number`, with or without `null`. */
function isNumber(type: unknown): boolean {
  return (
    [type]
      .flat()
      .filter((name) => name !== 'null')
      .join() === 'number'
  );
}

/** Without a usable URL the statement is still checked, as standard SQL. */
function dialectOf({ keys, host }: UserTool<SqlKeys>): SqlDialect {
  try {
    return parseDatabaseUrl(host.settings.databases.get(keys.sql.database) ?? '', new Variables(host.env)).dialect;
  } catch {
    return 'postgres';
  }
}
