import { homedir } from 'node:os';
import type { Host } from '../../core/host.js';
import { stateFolder } from '../locations.js';
import { Claims } from './file-locks.js';
import { Versions } from './versions.js';

/** What a user's servers share, in the state folder. */
export class Store {
  readonly claims: Claims;
  readonly versions: Versions;

  constructor(host: Host) {
    const state = stateFolder(host.env, homedir());
    this.claims = new Claims(state);
    this.versions = new Versions(state, host.log);
    host.onClose(() => this.versions.close());
  }
}
