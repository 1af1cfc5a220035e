import { homedir } from 'node:os';
import type { Host } from '../../core/host.js';
import { stateFolder } from '../locations.js';
import { Claims } from './claims.js';
import { Versions } from './versions.js';

export interface Store {
  claims: Claims;
  versions: Versions;
}

/** For `host.service`: what a user's servers share, in the state folder. */
export function openStore(host: Host): Store {
  const state = stateFolder(host.env, homedir());
  const versions = new Versions(state, host.log);
  host.onClose(() => versions.close());
  return { claims: new Claims(state), versions };
}
