import { expect, test } from '@jest/globals';
import { withFractions } from '../../src/sql/fractions.js';
import { parseNamed } from '../../src/sql/statement.js';

const isCast = (sql) =>
  withFractions(parseNamed(sql, 'postgres'), ['n'], 'postgres').pieces.join().includes('as numeric');

test.each([
  'select a / :n',
  'select :n / 2',
  'select a / (case when b = 0 then 1 else :n end)',
  'select a / -:n',
  'select lag(a, 1, :n) over () / 4',
  'select :n * t.end / 60',
  'select sum(:n * (end - start)) / 60',
  'select case when b then :n * end else 0 end / 60',
  'select round(a * :n, 2) / 2',
  "select sum(case when b = 'x' then a * :n else 0 end) / 100",
  'select case when b = 0 then :n else 1 end / 2',
  'select a / case when :other > 0 then :n + 1 end',
  'select sum(iif(b = 1, a * :n, 0)) / 100',
  'select sum(a * :n) filter (where b = 1) / 100',
  'select sum(a * :n) over () / 100',
  'select (select sum(a) * :n from t where b = 1) / 100',
  'with p as (select :n as rate) select a / rate from t, p',
  'select a / P.Rate from t, (select 1 as one, :n as rate) p',
  'with p as (select :n as rate) select p.rate * a / 100 from t, p',
  'select t.a * :n * t.b / 100',
  'select sum(a) / count(*) * :n',
  'select a / (1 + :n)',
  'select (:n + :other) / 2',
  'select a / nullif(coalesce(:n, 1), 0)',
  'select 1 from t where a > :n /* half */ / 2',
])('a number is cast in %s', (sql) => expect(isCast(sql)).toBe(true));

test.each([
  'select round(a / b, :n)',
  'select a / b + :n',
  'select a / b from t limit :n',
  'select a / b from t where day > current_date - :n',
  "select a / b, 'No. ' || :n",
  'select count(*) filter (where id = :n) / 2',
  'select (select sum(a) from t limit :n) / 2',
  "insert into t values (:n, '/', a / 2)",
  'select :other / 2, :n',
  'select lag(a, :n) over (order by a) / a',
  'select (select round(avg(a), :n) from t) / 2',
  'select sum(case when a > :n then 1 else 0 end) / count(*)',
  'select sum(iif(a = :n, 1, 0)) / count(*)',
  'with p as (select :n as least) select a / 2 from t, p where a > p.least',
  'select count(*) filter (where year in (:n)) / count(*)',
  'select sum(year like :n) / count(*)',
  'select length(cast(:n as text)) / 2',
])('a number is left as it is in %s', (sql) => expect(isCast(sql)).toBe(false));
