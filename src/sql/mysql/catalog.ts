import type { CatalogSql } from '../driver.js';

const quoted = (name: string): string =>
  `if(${name} regexp '[^A-Za-z0-9_]', concat('\`', replace(${name}, '\`', '\`\`'), '\`'), ${name})`;
const qualified = (schema: string, table: string): string =>
  `concat(if(${schema} <=> database(), '', concat(${quoted(schema)}, '.')), ${quoted(table)})`;

const NAME = qualified('table_schema', 'table_name');
/** Matches the URL's database, or every non-system database if the URL names none. */
export const inScope = (schema: string): string => `(${schema} = database()
  or database() is null and ${schema} not in ('information_schema', 'mysql', 'performance_schema', 'sys'))`;
const IN_SCOPE = inScope('table_schema');
const WANTED = `${IN_SCOPE} and json_contains(:tables, json_quote(${NAME}))`;
const comment = (text: string): string => `if(${text} = '', '', concat(' /* ', ${text}, ' */'))`;
const list = (name: string, order: string): string => `group_concat(${name} order by ${order} separator ', ')`;

export const mysqlCatalog: CatalogSql = {
  tables: `select ${NAME}, if(table_type in ('VIEW', 'SEQUENCE'), lower(table_type), 'table')
    from information_schema.tables where ${IN_SCOPE} order by table_schema, table_name`,
  details: [
    `select ${NAME}, ${quoted('column_name')}, convert(concat(${quoted('column_name')}, ' ', column_type,
      if(is_nullable = 'NO', ' not null', ''), if(column_default <> 'NULL', concat(' default ', column_default), ''),
      if(extra = '', '', concat(' ', lower(extra))), ${comment('column_comment')}) using utf8mb4)
    from information_schema.columns where ${WANTED} order by ordinal_position`,

    `select ${NAME}, null, concat(
      if(index_name = 'PRIMARY', 'primary key', concat(if(non_unique, '', 'unique '), 'index ', ${quoted('index_name')})),
      ' (', ${list(`coalesce(${quoted('column_name')}, 'an expression')`, 'seq_in_index')}, ')')
    from information_schema.statistics where ${WANTED}
    group by table_schema, table_name, index_name, non_unique order by index_name <> 'PRIMARY', index_name`,

    `select ${NAME}, null, concat('foreign key (', ${list(quoted('column_name'), 'ordinal_position')}, ') references ',
      ${qualified('referenced_table_schema', 'referenced_table_name')},
      '(', ${list(quoted('referenced_column_name'), 'ordinal_position')}, ')')
    from information_schema.key_column_usage where ${WANTED} and referenced_table_name is not null
    group by table_schema, table_name, constraint_name, referenced_table_schema, referenced_table_name`,

    `select ${NAME}, null, trim(${comment('table_comment')})
    from information_schema.tables where ${WANTED} and table_type <> 'VIEW' and table_comment <> ''`,
  ],
};
