import type { QueryDatabaseArgs } from '../../generated/database.js';
import { answer } from '../../sql/answer.js';
import { bindPositional } from '../../sql/statement.js';
import type { Context } from './context.js';

export default function queryDatabase(
  { sql, params = [], database: name, offset }: QueryDatabaseArgs,
  context: Context,
): Promise<string> {
  const database = context.databases.get(name);
  const statement = bindPositional(sql, database.dialect, params);
  return answer(database, { statement, access: 'guarded', skip: offset, offset }, context);
}
