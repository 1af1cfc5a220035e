import { expect, test } from '@jest/globals';
import { dialects, hasServer } from '../../support/databases.js';

const missing = dialects.filter((dialect) => !hasServer(dialect));
const skips = missing.length > 0 && !process.env.CI;

if (skips) {
  process.stderr.write(
    `Skipping the tests on ${missing.join(' and ')}: set TEST_POSTGRES_URL and TEST_MYSQL_URL, or run .ci/run.\n`,
  );
}

(skips ? test.skip : test)('every database server is there to be tested', () => {
  expect(missing).toEqual([]);
});
