import { listen } from './loopback.js';

/** For a program that cannot be told to pick its own. */
export async function freePort() {
  const { origin, close } = await listen(() => {});
  close();
  return Number(new URL(origin).port);
}
