import { beforeAll, describe, expect, test } from '@jest/globals';
import { run } from '../../support/server.js';
import { bodyOf, documentOf, importAndServe, toolIn } from './support.js';

const [text, integer] = [{ type: 'string' }, { type: 'integer' }];
const object = (properties, ...required) => ({ type: 'object', properties, required });
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const listed = ({ out }, name) => JSON.stringify(toolIn(out, name).properties);
const expectSent = async ({ send }, name, body) => expect(JSON.parse((await send(name, { body })).body)).toEqual(body);

describe('a body with oneOf or anyOf', () => {
  const sms = object({ kind: { const: 'sms' }, phone: text, to: text }, 'kind', 'phone');
  const mail = object({ kind: { const: 'mail' }, email: text, to: { type: 'integer', format: 'int64' } }, 'kind');
  const name = object({ name: text }, 'name');
  let api;
  beforeAll(async () => {
    const paths = {
      '/siblings': { post: bodyOf({ ...name, oneOf: [sms, mail] }) },
      '/nested': { post: bodyOf({ ...name, oneOf: [{ oneOf: [sms, mail] }, { required: ['name'] }] }) },
      '/two': { post: bodyOf({ allOf: [name, { oneOf: [sms, mail] }, { anyOf: [{ required: ['name'] }] }] }) },
      '/rule': { post: bodyOf({ ...object({ a: text }), oneOf: [{ required: ['a'] }, { required: ['b'] }] }) },
      '/parts': { post: bodyOf({ oneOf: [sms, mail] }, 'multipart/form-data') },
      '/form': { post: bodyOf({ oneOf: [sms, mail] }, 'application/x-www-form-urlencoded') },
    };
    api = await importAndServe(documentOf(paths));
  });

  test.each(['post_siblings', 'post_nested', 'post_two'])('%s lists and sends each variant', async (tool) => {
    expect(listed(api, tool)).toMatch(/phone.*email/);
    await expectSent(api, tool, { name: 'a', kind: 'sms', phone: '1' });
    await expectSent(api, tool, { name: 'a', kind: 'mail', email: 'e' });
  });

  test('a member has the type that its own variant gives it', async () => {
    await expectSent(api, 'post_siblings', { name: 'a', kind: 'sms', phone: '1', to: '007' });
    const { body } = await api.send('post_siblings', { body: { name: 'a', kind: 'mail', to: '9007199254740993' } });
    expect(body).toContain('"to":9007199254740993');
  });

  test('a member that only a rule names can be sent', async () => {
    expect((await api.send('post_rule', { b: 'x' })).body).toBe('{"b":"x"}');
  });

  test('a form takes what any variant takes', async () => {
    for (const args of [
      { kind: 'sms', phone: '1', to: 'me' },
      { kind: 'mail', to: 7 },
    ]) {
      for (const tool of ['post_parts', 'post_form']) {
        const { bytes, headers } = await api.send(tool, args);
        const sent = Object.fromEntries(await new Response(bytes, { headers }).formData());
        expect(sent).toEqual({ ...args, to: String(args.to) });
      }
    }
    expect(await api.fails('post_parts', { kind: 'fax' })).toContain('"sms", "mail"');
  });
});

describe('a discriminator', () => {
  const subtype = (base, ...members) => ({ allOf: [ref(base), object(...members)] });
  const schemas = {
    Pet: { ...object({ petType: text, name: text }, 'petType'), discriminator: { propertyName: 'petType' } },
    Cat: subtype('Pet', { lives: integer }, 'lives'),
    Kitten: subtype('Cat', { weeks: integer }),
    Dog: subtype('Pet', { bark: text }),
    Card: object({ number: text }, 'number'),
    Bank: object({ iban: text }, 'iban'),
    Payment: {
      oneOf: [ref('Card'), ref('Bank')],
      discriminator: { propertyName: 'method', mapping: { card: '#/components/schemas/Card', sepa: 'Bank' } },
    },
    Shape: { ...object({ kind: text }), discriminator: { propertyName: 'kind', mapping: { dot: './dot.yaml' } } },
  };
  let api;
  beforeAll(async () => {
    const paths = {
      '/pets': { post: bodyOf({ ...ref('Pet'), description: 'A pet.' }) },
      '/dogs': { post: bodyOf(ref('Dog')) },
      '/owners': { post: bodyOf(object({ pets: { items: ref('Pet') } })) },
      '/payments': { post: bodyOf(ref('Payment')), put: bodyOf(ref('Payment'), 'application/x-www-form-urlencoded') },
      '/shapes': { post: bodyOf(ref('Shape')) },
    };
    api = await importAndServe(documentOf(paths, { components: { schemas } }));
  });

  test('on a base lets each subtype be sent', async () => {
    await expectSent(api, 'post_pets', { petType: 'Kitten', lives: 9, weeks: 3 });
    await expectSent(api, 'post_pets', { petType: 'Pet', name: 'a' });
    await expectSent(api, 'post_shapes', { kind: 'dot', x: 1 });
    for (const word of ['lives', 'weeks', 'bark', 'Kitten']) expect(listed(api, 'post_owners')).toContain(word);
    expect((await run(['check', api.out])).stdout).toMatch(/no problems/);
  });

  test('gives a subtype no members of its siblings', () => {
    expect(Object.keys(toolIn(api.out, 'post_dogs').properties)).toEqual(['petType', 'name', 'bark']);
  });

  test('with a mapping gives each variant its value', async () => {
    await expectSent(api, 'post_payments', { method: 'sepa', iban: 'x' });
    expect((await api.send('put_payments', { method: 'sepa', iban: 'x' })).body).toBe('method=sepa&iban=x');
    expect(await api.fails('post_payments', { body: { method: 'sepa' } })).toMatch(/: "body.iban" is required\.$/);
  });

  test('in Swagger 2.0 is the name of the member', async () => {
    const definitions = {
      Pet: { ...object({ petType: text }), discriminator: 'petType' },
      Cat: { allOf: [{ $ref: '#/definitions/Pet' }, object({ lives: integer })], 'x-ms-discriminator-value': 'feline' },
    };
    const post = { parameters: [{ name: 'pet', in: 'body', schema: { $ref: '#/definitions/Pet' } }] };
    const old = await importAndServe({ swagger: '2.0', definitions, paths: { '/pets': { post } } });
    await expectSent(old, 'post_pets', { petType: 'feline', lives: 9 });
    expect(listed(old, 'post_pets')).toContain('feline');
  });

  test('with too many subtypes to list says so, and leaves them to the reference', async () => {
    const many = Array.from({ length: 80 }, (_, index) => [`Kind${index}`, subtype('Pet', { [`own${index}`]: text })]);
    const components = { schemas: { Pet: schemas.Pet, ...Object.fromEntries(many) } };
    const large = await importAndServe(documentOf({ '/pets': { post: bodyOf(ref('Pet')) } }, { components }));
    await expectSent(large, 'post_pets', { petType: 'Kind7', own7: 'a' });
    expect(listed(large, 'post_pets')).toMatch(/petType.*more members/);
    expect(await large.ok('describe_t_tool', { name: 'post_pets' })).toContain('"Kind7":{"$ref":"Kind7"}');
    expect(await large.ok('describe_t_tool', { name: 'Kind7' })).toContain('own7');
  });
});
