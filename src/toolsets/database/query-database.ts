import type { CallContext } from '../../core/operation.js';
import type { QueryDatabaseArgs } from '../../generated/database.js';
import { Databases } from '../../sql/database.js';
import { queryAsText } from '../../sql/result-text.js';
import { bindPositional } from '../../sql/statement.js';

export default function queryDatabase(
  { sql, params = [], database: name, offset }: QueryDatabaseArgs,
  context: CallContext,
): Promise<string> {
  const database = context.host.service(Databases).get(name);
  const statement = bindPositional(sql, database.dialect, params);
  return queryAsText(database, { statement, access: 'guarded', skip: offset, offset }, context);
}
