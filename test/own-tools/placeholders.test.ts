import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseExactJson } from '../../src/core/json.js';
import { Variables } from '../../src/core/variables.js';
import { compileArgv } from '../../src/own-tools/bindings/command/argv.js';
import { compileRequest } from '../../src/own-tools/bindings/http/request.js';
import { outputLogger } from '../../src/own-tools/bindings/module/processes.js';
import { fill, fillText, literal, parseTemplate } from '../../src/own-tools/placeholders.js';

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 5, numRuns: 500 });
const pieces = ['{{a}}', '{{b}}', '${A}', '${B:-x}', '{', '}', '$', '\\', '"', "'", '/', '..', '.', '-', '%2e', '%'];
const tricky = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...pieces, '$&', '?', '#', '@', '&', '=', '+', ' ', '\n'),
    fc.string({ unit: 'binary', maxLength: 1 }),
  ),
});
const expand = (text, args = {}, env = {}) => fill(parseTemplate(text, new Variables(env)), args);

describe('expansion', () => {
  test("never searches an argument's value or a variable's", () => {
    holds(tricky, tricky, (a, A) => expand('<{{a}}|${A:-}>', { a, b: 'no' }, { A, B: 'no' }) === `<${a}|${A}>`);
  });

  test('gives back any text that was escaped', () => {
    holds(tricky, (text) => expand(literal(text), { a: 'no' }, { A: 'no' }) === text);
  });

  test.each([
    ['{{ a }} and {{a}}', '1 and 1'],
    ['${{a}}', '$1'],
    ['{{{a}}}', '{1}'],
    ['{{{{a}} $${A}', '{{a}} ${A}'],
    ['{{.Names}} {{json .}} $A', '{{.Names}} {{json .}} $A'],
    ['${A:-x} ${EMPTY:-y} ${UNSET:-}', 'set y '],
    ['{{constructor}}', ''],
  ])('reads %s as %s', (text, expected) => {
    expect(expand(text, { a: 1 }, { A: 'set', EMPTY: '' })).toBe(expected);
  });

  test('names a variable that is not set', () => {
    expect(() => expand('${toString}')).toThrow('The environment variable toString is not set.');
  });

  test('leaves variables alone in prompts and resources', () => {
    expect(fillText('${HOME} {{a}} {{{{a}}', { a: 'x' })).toBe('${HOME} x {{a}}');
  });
});

describe('an argument', () => {
  test('is one word of a command, and never an option', () => {
    const words = compileArgv(['{{b}}{{a}}', '--x={{a}}'], {}, new Variables({}));
    holds(tricky, (a) => {
      if (a.startsWith('-')) expect(() => words({ a, b: '' })).toThrow('may not begin with "-"');
      else expect(words({ a, b: '' })).toEqual([a, `--x=${a}`]);
    });
  });

  test('stays in its own segment, field and member of a request', () => {
    const http = { url: 'http://api.test/v1/{{a}}/end?u={{a}}', query: { q: '{{a}}' }, json: { t: '<{{a}}>' } };
    const request = compileRequest(http, new Variables({}));
    holds(tricky, (a) => {
      if (['', '.', '..'].includes(a)) return expect(() => request({ a })).toThrow('another path');
      const { url, body } = request({ a });
      expect(url.origin + url.hash).toBe('http://api.test');
      expect(url.pathname.split('/').map(decodeURIComponent)).toEqual(['', 'v1', a, 'end']);
      expect([...url.searchParams]).toEqual([
        ['u', a],
        ['q', a],
      ]);
      expect(JSON.parse(body)).toEqual({ t: `<${a}>` });
    });
  });

  test('cannot make ".." together with its neighbours', () => {
    const request = compileRequest({ url: 'http://api.test/v1/{{a}}.{{b}}/end' }, new Variables({}));
    expect(() => request({ a: '.', b: '' })).toThrow('another path');
    expect(request({ a: 'x', b: '' }).url.pathname).toBe('/v1/x./end');
  });
});

describe('redaction', () => {
  const redactorOf = (KEY) => {
    const variables = new Variables({ KEY });
    variables.expand('${KEY}');
    return variables.redact;
  };

  test('hides a secret however it is encoded, and twice is the same as once', () => {
    holds(tricky, (middle) => {
      const secret = `sk${middle}123456`;
      const json = JSON.stringify(secret).slice(1, -1);
      const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
      const form = new URLSearchParams({ '': secret }).toString().slice(1);
      const redact = redactorOf(secret);
      for (const text of [
        secret,
        json,
        ascii,
        json.replaceAll('/', '\\/'),
        encodeURIComponent(secret),
        encodeURI(secret),
        secret.replace(/[^a-z\d]/giu, (character) => `&#${character.codePointAt(0)};`),
        secret.replace(/[^a-z\d]/giu, (character) => `&#x${character.codePointAt(0).toString(16).toUpperCase()};`),
        secret.replaceAll('&', '&amp;').replaceAll('"', '&quot;').replaceAll('/', '&sol;'),
        form,
      ]) {
        expect(redact(redact(`(${text})`))).toBe('(${KEY})');
      }
    });
  });

  test('leaves a value under 8 characters', () => {
    expect(redactorOf('1234567')('1234567')).toBe('1234567');
  });

  test("hides a secret of several lines in a handler's log, wherever the pipe splits it", () => {
    const secret = 'FIRST-HALF-1\nOTHER-HALF-2';
    for (let at = 0; at < secret.length; at++) {
      const lines = [];
      const print = outputLogger('t', { warn: (line) => lines.push(line) }, redactorOf(secret));
      print(secret.slice(0, at));
      print(`${secret.slice(at)}\n`);
      expect(lines.join('\n')).toBe('[t] ${KEY}\n[t] ${KEY}');
    }
  });
});

test('JSON from a program keeps every digit of a long id, and is otherwise read as usual', () => {
  const text =
    '{"id":12345678901234567890,"s":"a\\" 12345678901234567890","f":0.12345678901234567,"n":-9007199254740991}';
  expect(parseExactJson(text)).toEqual({ ...JSON.parse(text), id: '12345678901234567890' });
  expect(parseExactJson('{"id":')).toBeUndefined();
});
