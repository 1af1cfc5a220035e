import path from 'node:path/posix';
import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import { count, didYouMean, formatBytes, quote } from '../../core/text.js';
import { Workspace } from '../../workspace/workspace.js';
import type { ByteSource } from '../byte-source.js';
import type { Reading } from '../reading.js';
import { cleanEntryName } from './names.js';

/** A file in an archive, or an attachment. */
export interface Member {
  name: string;
  size: number;
  encrypted?: boolean;
  open<T>(shown: string, use: (source: ByteSource) => Promise<T>): Promise<T>;
}

/**
 * The members that are not hidden, each under the value of `entry` that reads it. As in a folder, a hidden one changes
 * no count or error.
 */
export async function visibleMembers<Entry extends { name: string }>(
  members: Entry[],
  { file, entry: container = '', host, page }: Reading,
): Promise<Map<string, Entry>> {
  const workspace = host.service(Workspace);
  const pacer = new Pacer(page.signal);
  const visible = new Map<string, Entry>();
  const copies = new Map<string, number>();
  for (const member of members) {
    if (pacer.isDue) await pacer.pause();
    const name = path.join(container, cleanEntryName(member.name) || 'unnamed');
    if (workspace.hidesMember(file.real, name)) continue;
    let unique = name;
    while (visible.has(unique)) {
      copies.set(name, (copies.get(name) ?? 1) + 1);
      unique = name.replace(/(\.[^./]*)?$/, ` (${copies.get(name)})$1`);
    }
    visible.set(unique, member);
  }
  return visible;
}

/** A heading, then a line for each member. `noun` is what they are called. */
export function listMembers(members: Map<string, Omit<Member, 'open'>>, noun: string): string {
  const how = members.size > 0 ? ': to read one, give its name to read_file as "entry"' : '';
  const lines = [...members].map(
    ([name, { size, encrypted }]) => `${name} (${formatBytes(size)}${encrypted ? ', encrypted' : ''})`,
  );
  return [`--- ${count(members.size, noun)}${how} ---`, ...lines].join('\n');
}

/** The member that `wanted` names, or that holds it, as `mail.eml` holds `mail.eml/invoice.pdf`. */
export function findMember(members: Map<string, Member>, wanted: string, shown: string): [string, Member] {
  const names = [...members.keys()];
  for (let name = wanted; name !== '.'; name = path.dirname(name)) {
    // macOS decomposes accents, and a model composes them.
    const composed = name.normalize();
    const found = members.has(name) ? name : names.find((other) => other.normalize() === composed);
    if (found !== undefined) return [found, members.get(found)!];
  }
  throw new ToolError(
    'not_found',
    `${quote(shown)} has no entry ${quote(wanted)}.`,
    didYouMean(wanted, names) ?? 'Read it without "entry" for a list.',
  );
}
