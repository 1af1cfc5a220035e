import { chmodSync, existsSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { messageOf, ToolError } from '../../core/errors.js';
import type { Environment } from '../../core/host.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { lineAt } from '../../own-tools/diagnostics.js';
import { replaceFile } from '../../workspace/durable-writes.js';
import { stateFolder } from '../../workspace/locations.js';
import type { SettingsLocation } from './clients.js';
import { BOM, jsonFormat, lineWith, SERVER_NAME, SettingsSyntaxError, type SettingsFormat } from './formats.js';
import { tomlFormat } from './toml-format.js';

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** A client's settings, of which only Pegboard's entry can be changed. */
export class SettingsFile {
  readonly entry: JsonObject | undefined;
  readonly #location: SettingsLocation;
  readonly #format: SettingsFormat;
  readonly #bytes: Buffer | undefined;
  readonly #bom: string;
  readonly #text: string;

  constructor(location: SettingsLocation) {
    this.#location = location;
    this.#format = location.file.endsWith('.toml') ? tomlFormat : jsonFormat;
    try {
      this.#bytes = existsSync(location.file) ? readFileSync(location.file) : undefined;
      const text = utf8.decode(this.#bytes);
      this.#bom = text.startsWith(BOM) ? BOM : '';
      this.#text = text.slice(this.#bom.length);
      this.entry = this.#split(this.#text).entry;
    } catch (error) {
      const where = error instanceof SettingsSyntaxError ? `${location.file}, line ${error.line}` : location.file;
      throw new ToolError(
        'failed',
        `${where}: ${messageOf(error)}.`,
        'The file is untouched. Put that right, and try again.',
      );
    }
  }

  /** Why the client will not read this file, although it can be parsed here. */
  get rejection(): string | undefined {
    const { client, file } = this.#location;
    for (const extension of client.rejects ?? []) {
      const line = lineWith(extension, this.#bom + this.#text);
      if (line) return `${file}, line ${line}: ${client.title} does not read a file with ${extension}.`;
    }
    return undefined;
  }

  /** The file's text with `entry` in place of ours, or with none. It is checked to differ in nothing else. */
  textWith(entry: JsonObject | undefined): string {
    const { file, client } = this.#location;
    try {
      const text = entry
        ? this.#format.add(this.#text, client.key, entry)
        : this.#format.remove(this.#text, client.key);
      if (isDeepStrictEqual(this.#split(text), { ...this.#split(this.#text), entry })) return text;
    } catch {
      // Falls through to the error below, like an edit that parses but changes other settings.
    }
    throw new ToolError(
      'unsupported',
      `${file} holds its "${client.key}" in a form that cannot be edited safely, such as twice or on one line.`,
      'The file is untouched. Change it by hand.',
    );
  }

  /** Returns where the backup is, if there was a file. */
  async save(entry: JsonObject | undefined, env: Environment): Promise<string | undefined> {
    const { file, client, shared } = this.#location;
    const bytes = Buffer.from(this.#bom + this.textWith(entry));
    try {
      if (!this.#bytes) {
        mkdirSync(path.dirname(file), { recursive: true });
        writeFileSync(file, bytes, { flag: 'wx', mode: shared ? 0o666 : 0o600 });
        return undefined;
      }
      // Not beside the file, where a project would commit it with other servers' keys in it.
      const backup = path.join(
        stateFolder(env, homedir()),
        'backups',
        `${client.id}-${new Date().toISOString().replaceAll(':', '')}${path.extname(file)}`,
      );
      mkdirSync(path.dirname(backup), { recursive: true, mode: 0o700 });
      writeFileSync(backup, this.#bytes, { flag: 'wx', mode: 0o600, flush: true });
      if (!shared && entry?.env) chmodSync(file, statSync(file).mode & 0o700);
      if (!readFileSync(file).equals(this.#bytes)) throw new Error(`${client.title} changed it meanwhile`);
      await replaceFile(realpathSync(file), bytes);
      return backup;
    } catch (error) {
      throw new ToolError('failed', `${file} could not be saved: ${messageOf(error)}.`);
    }
  }

  #split(text: string): { entry: JsonObject | undefined; others: JsonObject; rest: JsonObject } {
    const { key } = this.#location.client;
    // A JSON round trip gives plain objects to compare: the parsers' prototypes differ, and TOML has dates and bigints.
    const plain = JSON.stringify(this.#format.parse(text) ?? {}, (_, value: unknown) =>
      typeof value === 'bigint' ? String(value) : value,
    );
    const settings: unknown = JSON.parse(plain);
    if (!isObject(settings)) throw new SettingsSyntaxError(1, 'the settings must be an object');
    const { [key]: servers = {}, ...rest } = settings;
    if (!isObject(servers))
      throw new SettingsSyntaxError(lineAt(text, text.indexOf(key)), `"${key}" must be an object`);
    const { [SERVER_NAME]: entry, ...others } = servers;
    return { entry: isObject(entry) ? entry : undefined, others, rest };
  }
}
