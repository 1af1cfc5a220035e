import type { JSONRPCMessage, RequestId, Root } from '@modelcontextprotocol/sdk/types.js';
import type { Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Dispatcher } from '../../catalog/view.js';
import type { Host } from '../../core/host.js';
import { cancelledId, isListen } from '../messages.js';
import { foldersOf } from '../roots.js';
import { listenedUris, Subscriptions, watchListened } from '../subscriptions.js';
import type { Round } from './round.js';
import { modernServers } from './server.js';

/** Serves a client of 2026-07-28 on `transport`. Returns what takes its messages, one after another. */
export function serveModern(dispatcher: Dispatcher, transport: Transport): (message: JSONRPCMessage) => Promise<void> {
  const server = modernServers(dispatcher, { prepare: rootsFollower(dispatcher.host) })();
  const subscriptions = new Subscriptions(dispatcher, (notification) => server.notification(notification));
  const listens = new Map<RequestId | undefined, string[]>();
  serveStdio(() => server, { transport, legacy: 'reject' });

  function endListen(id: RequestId | undefined): void {
    const ended = listens.get(id) ?? [];
    listens.delete(id);
    const stillWanted = new Set([...listens.values()].flat());
    for (const uri of ended) if (!stillWanted.has(uri)) subscriptions.unsubscribe(uri);
  }

  return async (message) => {
    if (isListen(message)) listens.set(message.id, listenedUris(message));
    else if (listens.has(cancelledId(message))) endListen(cancelledId(message));
    transport.onmessage?.(isListen(message) ? await watchListened(message, subscriptions) : message);
  };
}

/** This revision does not announce a change of roots, so while they stand in for folders each call asks for them. */
function rootsFollower({ settings, workspace }: Host): ((round: Round) => void) | undefined {
  if (settings.folders.length > 0) return undefined;
  let followed: string | undefined;
  return (round) => {
    const answer = round.declared?.roots ? round.answerTo({ kind: 'roots' }) : { roots: [] };
    if (!answer) return;
    const folders = foldersOf(answer.roots as Root[]);
    if (JSON.stringify(folders) !== followed) workspace.followRoots(() => Promise.resolve(folders));
    followed = JSON.stringify(folders);
  };
}
