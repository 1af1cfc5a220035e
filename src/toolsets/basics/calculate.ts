import { Decimal } from 'decimal.js';
import { ToolError } from '../../core/errors.js';
import type { CalculateArgs } from '../../generated/basics.js';

/** Enough digits for the sum of the largest number and the smallest. */
const Exact = Decimal.clone({ precision: 700, toExpNeg: -30, toExpPos: 60 });
/** If a quotient of two 17-digit numbers terminates, it does so well before this many digits. */
const NON_TERMINATING_DIGITS = 100;
const ROUNDED_DIGITS = 20;

const operations = {
  add: { sign: '+', method: 'plus' },
  subtract: { sign: '-', method: 'minus' },
  multiply: { sign: '×', method: 'times' },
  divide: { sign: '÷', method: 'dividedBy' },
} as const;

export default function calculate({ a, b, operation }: CalculateArgs): string {
  if (operation === 'divide' && b === 0) {
    throw new ToolError('invalid_arguments', 'Division by zero has no answer.', 'Give a "b" other than 0.');
  }
  const { sign, method } = operations[operation];
  const answer = new Exact(a)[method](b);
  const question = `${new Exact(a).toString()} ${sign} ${new Exact(b).toString()}`;
  if (operation !== 'divide' || answer.precision() < NON_TERMINATING_DIGITS)
    return `${question} = ${answer.toString()}`;
  return `${question} ≈ ${answer.toSignificantDigits(ROUNDED_DIGITS).toString()}`;
}
