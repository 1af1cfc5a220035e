import type { Engine } from '../driver.js';
import { pooled } from '../pool.js';
import type { ServerAddress } from '../url.js';
import { catalog } from './catalog.js';
import { mysqlServer } from './connect.js';

export default {
  title: 'MySQL or MariaDB',
  catalog,
  open: (address, host) => pooled(mysqlServer, address, host),
} satisfies Engine<ServerAddress>;
