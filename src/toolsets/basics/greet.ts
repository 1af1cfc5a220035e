import type { GreetArgs } from '../../generated/basics.js';

export default function greet({ name }: GreetArgs): string {
  return `Hello, ${name}!`;
}
