import { expect, test } from '@jest/globals';
import Papa from 'papaparse';

test('the undocumented Papa.Parser leaves an unfinished last row, and says where it begins', () => {
  const parse = (text, more) => new Papa.Parser({ delimiter: ',', newline: '\n' }).parse(text, 0, more);
  expect(parse('a,b\n1,"x\n', true)).toMatchObject({ data: [['a', 'b']], errors: [], meta: { cursor: 4 } });
  expect(parse('a,b\n1,"x\n', false).errors).toMatchObject([{ code: 'MissingQuotes', row: 1 }]);
});
