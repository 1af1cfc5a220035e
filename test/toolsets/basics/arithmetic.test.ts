import { beforeAll, expect, test } from '@jest/globals';
import { connect } from '../../support/server.js';

let server;
beforeAll(async () => {
  server = await connect();
});

test('add is exact in decimal, and the number ends the line', async () => {
  expect(await server.ok('add', { a: 0.1, b: 0.2 })).toBe('0.1 + 0.2 = 0.3');
});

test.each([
  [0.3, 'subtract', 0.1, '= 0.2'],
  [1.1, 'multiply', 1.1, '= 1.21'],
  [9007199254740991, 'multiply', 9007199254740991, '= 81129638414606663681390495662081'],
  [9007199254740991, 'add', 1e-20, '= 9007199254740991.00000000000000000001'],
  [1, 'divide', 2 ** 40, '= 0.0000000000009094947017729282379150390625'],
  [2, 'divide', 3, '≈ 0.66666666666666666667'],
  [0, 'multiply', -5, '= 0'],
  ['1e308', 'multiply', 10, '= 1e+309'],
])('%p %s %p %s', async (a, operation, b, ending) => {
  const text = await server.ok('calculate', { a, b, operation });
  expect(text.slice(-ending.length)).toBe(ending);
});

test.each([1, 0])('dividing %d by zero is an error', async (a) => {
  expect(await server.fails('calculate', { a, b: 0, operation: 'divide' })).toMatch(/Division by zero/);
});
