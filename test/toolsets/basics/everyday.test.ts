import { beforeAll, expect, test } from '@jest/globals';
import { statfsSync } from 'node:fs';
import os from 'node:os';
import { tempFolder } from '../../support/folders.js';
import { connect } from '../../support/server.js';

let folder, server;
beforeAll(async () => {
  folder = tempFolder();
  server = await connect([folder]);
});

const password = async (args) => (await server.call('generate_password', args)).data.password;

test('greet keeps the name as it is', async () => {
  expect(await server.ok('greet', { name: '$& Đức' })).toBe('Hello, $& Đức!');
});

test('a password has 16 characters unless told otherwise, and every kind of character', async () => {
  expect(await password()).toHaveLength(16);
  for (const short of await Promise.all(Array.from({ length: 20 }, () => password({ length: 4 })))) {
    expect(short).toMatch(/^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[^a-zA-Z\d]).{4}$/);
  }
});

test('no character of a password is favoured', async () => {
  const text = (await Promise.all(Array.from({ length: 150 }, () => password({ length: 1000 })))).join('');
  const counts = new Map();
  for (const character of text) counts.set(character, (counts.get(character) ?? 0) + 1);
  const expected = text.length / counts.size;
  const chiSquare = [...counts.values()].reduce((sum, seen) => sum + (seen - expected) ** 2 / expected, 0);
  // Chance passes 200 less than once in a billion runs. Taking a byte modulo 75 gives about 3,000.
  expect(counts.size).toBe(75);
  expect(chiSquare).toBeLessThan(200);
});

test('system stats are those of this machine and of the disk of the first folder', async () => {
  const { data, text } = await server.call('get_system_stats');
  const { blocks, bsize } = statfsSync(folder);
  expect(data.os).toContain(os.release());
  expect(data.cpu.cores).toBe(os.availableParallelism());
  expect(data.disk).toMatchObject({ path: folder, total_bytes: blocks * bsize });
  expect(data.memory.available_bytes).toBeGreaterThan(0);
  expect(data.memory.available_bytes).toBeLessThan(data.memory.total_bytes);
  expect(Math.abs(data.uptime_seconds - os.uptime())).toBeLessThan(60);
  expect(text).toMatch(/Memory: [\d.]+ [MG]B available of/);
});
