import type { DuckDBConnection } from '@duckdb/node-api';
import { ToolError } from '../../core/errors.js';
import { count } from '../../core/text.js';
import { rowsOf } from './instance.js';
import { DECIMAL_DIGITS } from './values.js';

const WRITTEN_CAST = new RegExp(String.raw`(::|\bas)\s*(decimal|numeric)\s*\(\s*${DECIMAL_DIGITS.max}\b`, 'gi');

interface PlanType {
  type_info?: { width?: number; scale?: number };
}

/** The parts of `json_serialize_plan`'s expressions that are read here. */
interface PlanNode {
  type?: string;
  return_type?: PlanType;
  children?: PlanNode[];
  /** A constant's digits, without the point. */
  value?: { type?: PlanType; value?: unknown };
}

/**
 * A sum, or a product with an integer, has about the most digits that a decimal can. Merging it with a value of more
 * decimals, DuckDB rounds that value without a word: `select sum(a) … union all select sum(b)` gives 0.13 for 0.1283.
 */
export async function refuseRounding(connection: DuckDBConnection, sql: string): Promise<void> {
  // A written cast may round. A plan does not tell it from DuckDB's own, so there it is given a double, which has no scale.
  const planned = sql.replace(WRITTEN_CAST, '::double $&');
  // A statement that cannot be planned gives an object with an error, and is left to fail when it runs.
  const [[plan]] = (await rowsOf(connection, 'select json_serialize_plan($1::varchar)', [planned])) as [[string]];
  let needed = 0;
  JSON.parse(plan, (_, node: PlanNode | null) => {
    if (node?.type === 'OPERATOR_CAST' && rounds(node)) needed = Math.max(needed, scaleOf(node.children![0]!));
    return node;
  });
  if (needed === 0) return;
  throw new ToolError(
    'failed',
    `The statement was not run, as it would round values of ${count(needed, 'decimal')} to match a sum or product beside them.`,
    `Cast each branch of the CASE, UNION, COALESCE or the like, as in (a * b)::DECIMAL(${DECIMAL_DIGITS.max}, ${needed}).`,
  );
}

function rounds({ return_type: target, children }: PlanNode): boolean {
  const { width, scale = 0 } = target?.type_info ?? {};
  return width === DECIMAL_DIGITS.max && scaleOf(children![0]!) > scale;
}

/** A constant's trailing zeros are no loss. */
function scaleOf({ return_type, value: constant }: PlanNode): number {
  let scale = (constant?.type ?? return_type)?.type_info?.scale ?? 0;
  for (let digits = Number(constant?.value); scale > 0 && digits % 10 === 0; digits /= 10) scale--;
  return scale;
}
