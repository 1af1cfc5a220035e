import { homedir } from 'node:os';
import type { Host } from '../../core/host.js';
import { stateFolder } from '../locations.js';
import { FileLocks } from './file-locks.js';
import { VersionStore } from './versions.js';

/** What a user's servers share, in the state folder. */
export class Store {
  readonly locks: FileLocks;
  readonly versions: VersionStore;

  constructor(host: Host) {
    const state = stateFolder(host.env, homedir());
    this.locks = new FileLocks(state);
    this.versions = new VersionStore(state, host.log);
    host.onClose(() => this.versions.close());
  }
}
