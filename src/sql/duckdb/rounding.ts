import type { DuckDBConnection } from '@duckdb/node-api';
import { ToolError } from '../../core/errors.js';
import { count } from '../../core/text.js';
import { rowsOf } from './instance.js';
import { DECIMAL_DIGITS } from './values.js';

/** What gives several values one type. Other statements are spared the millisecond that a plan takes. */
const MERGES = /\b(union|except|intersect|unpivot|values|case|if|ifnull|coalesce|greatest|least|list_value)\b|\[/i;

/** The parts of `json_serialize_plan`'s expressions that are read here. */
interface PlanNode {
  type?: string;
  return_type?: { type_info?: { width?: number; scale?: number } };
  children?: PlanNode[];
  value?: { value?: unknown };
}

/**
 * A sum has the most digits that a decimal can. Merging it with a value of more decimals, DuckDB rounds that value
 * without a word: `select sum(price) … union all select sum(rate)` gives 0.13 for 0.1283.
 */
export async function refuseRounding(connection: DuckDBConnection, sql: string): Promise<void> {
  if (!MERGES.test(sql)) return;
  // A statement that cannot be planned gives an object with an error, and is left to fail when it runs.
  const [[plan]] = (await rowsOf(connection, 'select json_serialize_plan($1::varchar)', [sql])) as [[string]];
  JSON.parse(plan, (_, node: PlanNode | null) => {
    if (node?.type === 'OPERATOR_CAST') checkCast(node, sql);
    return node;
  });
}

function checkCast({ return_type: target, children }: PlanNode, sql: string): void {
  const { width, scale = 0 } = target?.type_info ?? {};
  const [source] = children ?? [];
  const needed = source?.return_type?.type_info?.scale ?? 0;
  if (width !== DECIMAL_DIGITS.max || needed <= scale || source?.value?.value === 0) return;
  const isAskedFor = new RegExp(String.raw`(decimal|numeric)\s*\(\s*${width}\s*,\s*${scale}\s*\)`, 'i').test(sql);
  if (isAskedFor) return;
  throw new ToolError(
    'failed',
    `The statement was not run, as it would round values of ${count(needed, 'decimal')} to the ${scale} of a sum beside them.`,
    `Give the sum as many, as in sum(x)::DECIMAL(${width}, ${needed}), or cast it to DOUBLE.`,
  );
}
