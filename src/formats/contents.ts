import path from 'node:path';
import { ToolError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { limits } from '../core/limits.js';
import type { ResolvedPath } from '../core/paths.js';
import type { Content } from '../core/result.js';
import { quote } from '../core/text.js';
import { clockTickLeftMs, stampOf } from '../workspace/open.js';
import { Workspace } from '../workspace/workspace.js';
import type { Member } from './archives/members.js';
import { cleanEntryName, gunzippedNames } from './archives/names.js';
import { asBuffer, bytesBetween, measure, sourceInMemory, withFile } from './byte-source.js';
import { describeBinary, isOpaqueZip } from './describe.js';
import type { DocumentContents } from './document.js';
import { notAnImageError, requireApplicable } from './format.js';
import type { ImageContents } from './image/image.js';
import type { EncodedImage } from './image/scale.js';
import type { Reading, ReadOptions } from './reading.js';
import {
  detectFormat,
  extensionOf,
  formatByExtension,
  formatByName,
  formatToExtract,
  type DetectedFormat,
} from './registry.js';
import { readText, type PageBudget } from './text/paging.js';

/** For all the images or blobs of one result. Base64 adds a third, and the rest of the limit is left for text. */
export const MAX_MEDIA_BYTES = 0.6 * limits.mediaResultBytes;

export type FileContents =
  { kind: 'text'; text: string } | { kind: 'binary'; text: string; bytes?: Buffer } | DocumentContents | ImageContents;

/** Reads a file of any format, within the budget of `page`. Only the code for plain text is loaded up front. */
export function readContents(
  file: ResolvedPath,
  options: ReadOptions,
  page: PageBudget,
  host: Host,
): Promise<FileContents> {
  const workspace = host.service(Workspace);
  if (options.entry !== undefined) {
    options = { ...options, entry: cleanEntryName(options.entry) || undefined };
    // By its name alone, so that the error does not tell whether it exists.
    if (options.entry) workspace.requireVisibleMember(file.real, options.entry, `The entry ${quote(options.entry)}`);
  }
  return withFile(file, workspace, (source, stats) => {
    const version = clockTickLeftMs(stats) > 0 ? undefined : () => stampOf(stats);
    return read({ file, version, source, name: file.real, options, page, host });
  });
}

/** The content blocks of a tool result. */
export function toContent(contents: FileContents): Content[] {
  const images = imagesOf(contents).map(({ bytes, mimeType }): Content => {
    return { type: 'image', data: asBuffer(bytes).toString('base64'), mimeType };
  });
  if (contents.kind !== 'image') return [{ type: 'text', text: contents.text }, ...images];
  return contents.note ? [...images, { type: 'text', text: contents.note }] : images;
}

export function imagesOf(contents: FileContents): EncodedImage[] {
  return contents.kind === 'image' ? [contents] : contents.kind === 'document' ? (contents.images ?? []) : [];
}

async function read(reading: Reading): Promise<FileContents> {
  const { source, name, options, page, host } = reading;
  const { as, mediaBytes = MAX_MEDIA_BYTES } = options;
  let found = detectFormat(source.start, name, options.encoding);
  if (found.kind === 'binary' && found.container) {
    // Once only, as a gzip file can hold itself.
    if (found.container === 'gzip' && !reading.gunzipped) return readGzip(reading);
    found = await lookInside(reading, found);
  }
  if (options.entry !== reading.entry) return readMember(reading, found);

  if (as === 'source' && found.kind === 'document') {
    const problem = `${quote(source.shown)} is a ${found.format.name} file, which has no source text.`;
    throw new ToolError('invalid_arguments', problem, 'Leave "as" out.');
  }
  const format = formatToExtract(found, as === 'image' ? 'text' : as);
  if (format) {
    const { readDocument } = await import('./document.js');
    return readDocument(reading, format, options.blob ? 0 : mediaBytes);
  }
  requireApplicable(options, undefined, source.shown);
  if (found.kind === 'image') {
    const { readImage } = await import('./image/image.js');
    return readImage(host, source, found, mediaBytes, page);
  }
  if (found.kind === 'binary' && found.container !== 'zip') return readBinary(reading, mediaBytes);
  if (as === 'image') throw notAnImageError(source.shown);
  if (found.kind === 'binary') return listZip(reading);
  await requireVisibleAttachments(reading, found);
  return { kind: 'text', text: await readText(source, options, page) };
}

/** The source of a mail holds all its attachments, and those of the mails that it encloses. */
async function requireVisibleAttachments(reading: Reading, found: DetectedFormat): Promise<void> {
  if (found.kind !== 'text' || !found.format?.sourceHasEntries) return;
  const { visibleMembers } = await import('./archives/members.js');
  const members = await membersOf(reading, found);
  const visible = await visibleMembers(members, reading);
  if (visible.size < members.length) {
    const problem = `The source of ${quote(reading.source.shown)} holds an attachment whose name is hidden.`;
    throw new ToolError('denied', problem, 'Leave "as" out to read the message and its other attachments.');
  }
  for (const [entry, member] of visible) {
    if (!formatByExtension(entry)?.sourceHasEntries) continue;
    await member.open(`${reading.file.shown}/${entry}`, (source) =>
      requireVisibleAttachments({ ...reading, source, entry }, detectFormat(source.start, entry)),
    );
  }
}

/** Many document formats are ZIP or compound files, and such a file may have any name. */
async function lookInside(
  { host, source, name, page }: Reading,
  found: DetectedFormat & { kind: 'binary' },
): Promise<DetectedFormat> {
  if (isOpaqueZip(name)) return { kind: 'binary' };
  const mayBeDocument = found.container === 'zip' || found.container === 'compound';
  if (!mayBeDocument || extensionOf(name) === '.zip') return found;
  if ((await measure(source, limits.wholeFileBytes)) > limits.wholeFileBytes) return found;
  const { extract } = await import('./extract/extractor.js');
  const format = await extract(host, source, 'identify', {}, page);
  return format === undefined ? found : { kind: 'document', format: formatByName(format) };
}

async function readGzip(reading: Reading): Promise<FileContents> {
  const { file, entry, source, page, host } = reading;
  const names = gunzippedNames(source.start, reading.name);
  // For a file on disk, `withFile` has checked this.
  for (const name of entry === undefined ? [] : names) {
    const unpacked = path.posix.join(path.posix.dirname(entry!), name);
    host.service(Workspace).requireVisibleMember(file.real, unpacked, `What ${quote(source.shown)} holds`);
  }
  const { withGunzipped } = await import('./archives/gzip.js');
  const name = names.find((name) => path.extname(name)) ?? reading.name;
  return withGunzipped(source, page, (source) => read({ ...reading, source, name, gunzipped: true }));
}

async function readMember(reading: Reading, found: DetectedFormat): Promise<FileContents> {
  const { file, source, options } = reading;
  const { findMember, visibleMembers } = await import('./archives/members.js');
  const members = await visibleMembers(await membersOf(reading, found), reading);
  if (members.size === 0) {
    const hint = reading.entry ? `Read it with the "entry" ${quote(reading.entry)}.` : 'Leave "entry" out.';
    throw new ToolError('not_found', `${quote(source.shown)} has no members or attachments.`, hint);
  }
  const [entry, member] = findMember(members, options.entry!, source.shown);
  // From here on, the name is spelled as in the archive.
  const inside = options.entry!.split('/').slice(entry.split('/').length);
  const wanted = { ...options, entry: [entry, ...inside].join('/') };
  return member.open(`${file.shown}/${entry}`, (source) =>
    read({ ...reading, source, entry, name: entry, gunzipped: false, options: wanted }),
  );
}

async function membersOf(reading: Reading, found: DetectedFormat): Promise<Member[]> {
  if (found.kind === 'binary' && found.container === 'zip') {
    const { zipMembers } = await import('./archives/zip.js');
    return zipMembers(reading.source, reading.page);
  }
  const format = formatToExtract(found, 'text');
  return format ? (await import('./document.js')).attachmentsOf(reading, format) : [];
}

async function listZip(reading: Reading): Promise<FileContents> {
  const { source, options, page } = reading;
  const { listMembers, visibleMembers } = await import('./archives/members.js');
  const members = await visibleMembers(await membersOf(reading, { kind: 'binary', container: 'zip' }), reading);
  const listing = sourceInMemory(Buffer.from(listMembers(members, 'file')), source.shown);
  return { kind: 'document', text: await readText(listing, { ...options, encoding: undefined }, page) };
}

async function readBinary({ source, entry, gunzipped, options }: Reading, mediaBytes: number): Promise<FileContents> {
  const isPacked = gunzipped === true || entry !== undefined;
  const hasBlob = options.blob && !isPacked && source.size <= mediaBytes;
  const bytes = hasBlob ? await bytesBetween(source, 0, source.size) : undefined;
  return { kind: 'binary', text: await describeBinary(source, isPacked), bytes };
}
