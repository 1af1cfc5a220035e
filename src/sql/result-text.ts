import type { CallContext } from '../core/operation.js';
import { count } from '../core/text.js';
import type { Database } from './database.js';
import type { Query } from './driver.js';
import { formatRow } from './page.js';

/** Room for the last line, apart from the arguments of the next part. */
const FOOTER_BYTES = 300;

export interface Question extends Omit<Query, 'maxBytes'> {
  /** The number of the first row, where the tool has an `offset` argument that leads to later rows. */
  offset: number | undefined;
}

/** Runs a statement, and words its result: a line of column names, a line a row, and a last line in brackets. */
export async function queryAsText(
  database: Database,
  { offset, ...query }: Question,
  context: CallContext,
): Promise<string> {
  const howToGoOn = (shown: number): string => {
    if (query.access === 'write') return 'The whole change was made: do not repeat it.';
    if (offset === undefined) return 'Narrow the arguments to see the rest.';
    const sentence = context.nextPart({ offset: offset + shown });
    const fits = Buffer.byteLength(sentence) < context.maxBytes / 3;
    return fits ? sentence : `For the next part, repeat this call with "offset": ${offset + shown}.`;
  };
  const maxBytes = context.maxBytes - FOOTER_BYTES - Buffer.byteLength(howToGoOn(0));
  const { columns, rows, more, notes, changed } = await database.run({ ...query, maxBytes }, context.signal);

  const committed = changed === undefined ? [] : [`Committed: ${count(changed, 'row')} affected.`];
  if (columns.length === 0 && committed[0]) return committed[0];
  const shown = `${count(rows.length, 'row')}${offset ? ` after the first ${offset}` : ''}`;
  const footer = more ? [`${shown}, and more follow.`, ...notes, howToGoOn(rows.length)] : [`${shown}.`, ...notes];
  return [...[columns, ...rows].map(formatRow), `[${[...committed, ...footer].join(' ')}]`].join('\n');
}
