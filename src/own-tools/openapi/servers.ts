// Where an operation's requests go: the document's `servers`, and what `--base-url` and the variables make of them.
import { posix } from 'node:path';
import type { JsonObject } from '../../core/json.js';
import { listOf, objectOf, stringOf } from './document.js';
import type { ApiOperation } from './operations.js';
import { plainText, shortHash, snakeCase } from './text.js';

export interface ServerOptions {
  /** The server that `BASE_URL` stands for. See `mainServerOf`. */
  mainServer: string;
  /** From `--base-url`. */
  baseUrl?: string;
}

export interface BaseUrl {
  /** The ending of its variable's name. */
  ending: string;
  /** The variable's default, if an absolute URL is known. */
  fallback: string;
  /** The way from there to the operation's own server on the same host, as in `/../v2`. */
  offset: string;
  /** The server that the variable stands for, as the document has it. */
  declared: string;
}

/** The document's first server, unless every operation has its own. */
export function mainServerOf(document: JsonObject, operations: ApiOperation[]): string {
  const own = operations.map(ownServerOf);
  const first = urlOf(listOf(document.servers)[0]);
  return own.some((one) => one === undefined || one === first || !hasHost(one)) ? first : (own[0] ?? first);
}

export function baseUrlOf(operation: ApiOperation, { mainServer, baseUrl }: ServerOptions): BaseUrl {
  const main = { ending: 'BASE_URL', fallback: absolute(baseUrl ?? mainServer), offset: '', declared: mainServer };
  const own = ownServerOf(operation) ?? mainServer;
  if (own === mainServer) return main;
  const [from, to] = [split(mainServer), split(own)];
  if ((to.origin === '' || to.origin === from.origin) && !/[{}?#]/.test(from.path + to.path)) {
    const offset = posix.relative(from.path, to.path);
    return { ...main, offset: offset && `/${offset}` };
  }
  // Whoever names another installation does not mean some of its requests, and its token, to go to the document's.
  const isElsewhere = main.fallback !== absolute(mainServer) && hasHost(mainServer);
  const name = snakeCase(own.replace(/^\w+:\/\//, '')) || shortHash(own);
  return {
    ending: `BASE_URL_${name.toUpperCase()}`,
    fallback: isElsewhere ? '' : absolute(own),
    offset: '',
    declared: own,
  };
}

/** The operation's server as an absolute URL, or nothing if none is known. */
export function serverOf(operation: ApiOperation, options: ServerOptions): string {
  const { fallback, offset } = baseUrlOf(operation, options);
  return fallback && absolute(fallback + offset);
}

/** The server that a service is recognised by, which `--base-url` replaces for every operation. */
export function nominalServerOf(operation: ApiOperation, { mainServer, baseUrl }: ServerOptions): string {
  return absolute(baseUrl ?? ownServerOf(operation) ?? mainServer);
}

/** What the user must know to point the operations' variables at the right place. */
export function serverNotes(operations: ApiOperation[], options: ServerOptions & { envPrefix: string }): string[] {
  const notes = operations.flatMap((operation) => {
    const { ending, fallback, declared } = baseUrlOf(operation, options);
    const [name, shown] = [`${options.envPrefix}_${ending}`, plainText(declared, 200)];
    if (ending !== 'BASE_URL')
      return `${name} is for the operations at ${shown}. --base-url and ${options.envPrefix}_BASE_URL do not move them.`;
    if (fallback === '')
      return declared === '' ? [] : `${name} needs the whole address for the document's "${shown}", path included.`;
    const { path } = split(declared);
    if (path === '/' || fallback.endsWith(path) || options.baseUrl === undefined) return [];
    return `--base-url replaces the document's path too. To keep it, give ${new URL(fallback).origin}${plainText(path, 200)}`;
  });
  return [...new Set(notes)];
}

export function isBaseUrl(text: string): boolean {
  return /^https?:\/\/[^/?#{}][^?#{}]*$/i.test(text) && URL.canParse(text);
}

function ownServerOf({ definition, pathItem }: ApiOperation): string | undefined {
  const [server] = [...listOf(definition.servers), ...listOf(pathItem.servers)];
  return server === undefined ? undefined : urlOf(server);
}

/** A variable without a value stays in its braces, and so keeps the URL from being used. */
function urlOf(server: unknown): string {
  const { url, variables } = objectOf(server);
  return stringOf(url)
    .trim()
    .replace(/\{([^{}]+)\}/g, (written, name: string) => {
      const variable = objectOf(objectOf(variables)[name]);
      return stringOf(variable.default ?? listOf(variable.enum)[0] ?? written);
    })
    .replace(/^\/\//, 'https://')
    .replace(/(?<!:)\/{2,}/g, '/')
    .replace(/\/$/, '');
}

function hasHost(url: string): boolean {
  return split(url).origin !== '';
}

/** By hand, since the URL may be relative or have a variable left in it. */
function split(url: string): { origin: string; path: string } {
  const [origin] = /^[^/]*:\/\/[^/]*/.exec(url) ?? [''];
  return { origin: origin.toLowerCase(), path: posix.join('/', url.slice(origin.length)) };
}

function absolute(url: string): string {
  return isBaseUrl(url) ? new URL(url).href.replace(/\/+$/, '') : '';
}
