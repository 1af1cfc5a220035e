import type { AddArgs } from '../../generated/basics.js';
import calculate from './calculate.js';

export default function add({ a, b }: AddArgs): string {
  return calculate({ a, b, operation: 'add' });
}
