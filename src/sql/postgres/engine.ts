import './navigator.js';
import type { Engine } from '../driver.js';
import { pooled } from '../pool.js';
import type { ServerAddress } from '../url.js';
import { catalog } from './catalog.js';
import { postgresServer } from './connect.js';

export default {
  title: 'PostgreSQL',
  catalog,
  open: (address, host) => pooled(postgresServer, address, host),
} satisfies Engine<ServerAddress>;
