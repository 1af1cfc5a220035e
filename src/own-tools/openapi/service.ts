// Tells one service's tools from another's in a folder. A title cannot: frameworks give every service the same one.
import { findStrings, type JsonObject } from '../../core/json.js';
import { variablesIn } from '../../core/variables.js';
import type { ApiOptions } from './access.js';
import { keywordOf, listOf, objectOf, stringOf } from './document.js';
import type { ApiOperation } from './operations.js';
import { baseUrlOf, nominalServerOf } from './servers.js';
import { shortHash, snakeCase } from './text.js';

const FILLER = /^(the|api|rest|openapi|swagger|s|v?\d*)$/;
/** The words of the titles that Spring, FastAPI, NestJS, ASP.NET and the like start a project with. */
const STOCK_WORD =
  /^(definition|documentation|docs?|spec(ification)?|fastapi|ninjaapi|nestjs|fastify|generated|my|your|web|webapi|(web)?application\d*|app|project|service|server|backend|title|untitled|default|example|sample|ui|apis)$/;
const LOOPBACK = /^https?:\/\/(localhost|127(\.\d+)+|0\.0\.0\.0|\[::1\])([:/]|$)/;

/** Where an imported tool sends its requests. */
export interface Target {
  envPrefix: string;
  /** The ending of its base URL's variable. */
  ending: string;
  /** The default of its base URL's variable. */
  server: string;
  /** The method and the path, without the names of its placeholders. */
  route: string;
}

/** A tool file that is already in the folder. */
export interface ExistingTool {
  name: string;
  file: string;
  text: string;
  /** Its `x-tool`, unless the file cannot be parsed. */
  keys?: JsonObject;
  /** Whether an import of a document with this title wrote it, and no one has changed it since. */
  isPristine: boolean;
}

export interface Service extends Pick<ApiOptions, 'envPrefix' | 'variablesInUse'> {
  /** The prefix under which an earlier import put this service into the folder. */
  earlierPrefix?: string;
}

export function targetOf(http: unknown): Target | undefined {
  const { url, method = 'GET' } = objectOf(http);
  const [, envPrefix, ending = '', server = '', path = ''] =
    /^\$\{(\w+?)_(BASE_URL\w*)(?::-([^}]*))?\}(.*)$/s.exec(stringOf(url)) ?? [];
  return envPrefix === undefined ? undefined : { envPrefix, ending, server, route: routeOf(stringOf(method), path) };
}

function isPublic(server: string): boolean {
  return server !== '' && !LOOPBACK.test(server);
}

function routeOf(method: string, path: string): string {
  return `${method} ${path.replace(/#.*/s, '').replace(/\$?\{+[^{}]*\}+/g, '{}')}`;
}

/**
 * Chooses the prefix of the service's variables: the one that it already has in the folder, or else one with a hash
 * that tells it from the services of any folder. It begins with OPENAPI_, so that a document titled "GitHub" is
 * not handed the user's GITHUB_TOKEN.
 */
export function identifyService(
  operations: ApiOperation[],
  existing: ExistingTool[],
  api: Pick<ApiOptions, 'document' | 'baseUrl' | 'mainServer'> & { namePrefix: string; envPrefix?: string },
): Service {
  const title = keywordOf(objectOf(api.document.info).title);
  const words = snakeCase(title)
    .split('_')
    .filter((word) => !FILLER.test(word));
  const isStockTitle = words.every((word) => STOCK_WORD.test(word));
  const prefixOf = (...parts: string[]): string => ['OPENAPI', ...parts].filter(Boolean).join('_').toUpperCase();
  const byTitle = words.slice(0, 3).join('_');
  const shownTitle = isStockTitle ? '' : byTitle;

  const targets = new Map(
    operations.map((one) => [one.name, { server: nominalServerOf(one, api), route: routeOf(one.method, one.path) }]),
  );
  const servers = new Set([...targets.values()].map(({ server }) => server));
  // A tool for an operation with its own server is written in other terms than those.
  const written = new Map(
    operations.map((one) => {
      const { fallback, offset } = baseUrlOf(one, api);
      return [one.name, { server: fallback, route: routeOf(one.method, offset + one.path) }];
    }),
  );
  const knownServers = new Set([...servers, ...[...written.values()].map(({ server }) => server)]);
  const origins = [...new Set([...servers].filter(isPublic).map((server) => new URL(server).origin))].sort();
  // A server's origin outlasts new versions of the document. Without one, only its routes tell a service apart.
  const identity = !isStockTitle && origins.length > 0 ? origins : [title, listOf(api.document.servers), [...targets]];
  const hashed = (attempt: number): string =>
    prefixOf(snakeCase(api.namePrefix), shownTitle, shortHash(JSON.stringify([identity, attempt])));
  const imported = existing.flatMap((tool) => {
    const target = targetOf(tool.keys?.http);
    return target ? { ...tool, ...target } : [];
  });
  const toolsUnder = (prefix: string | undefined): typeof imported =>
    imported.filter(({ envPrefix }) => envPrefix === prefix);

  function isThisService(prefix: string): boolean {
    const tools = toolsUnder(prefix);
    // Version 0.1.0 named the variables after the title alone.
    const hasOurPrefix = [hashed(0), prefixOf(byTitle)].includes(prefix);
    const hasTitle = hasOurPrefix || tools.some(({ isPristine }) => isPristine);
    if (!hasTitle || tools.some(({ isPristine, server }) => isPristine && !knownServers.has(server))) return false;
    const same = tools.filter(({ name, server, route }) =>
      [targets.get(name), written.get(name)].some((one) => one?.server === server && one.route === route),
    );
    const hasPublicServer = tools.some(({ server }) => servers.has(server) && isPublic(server));
    if (!isStockTitle && hasPublicServer && (same.length > 0 || (api.namePrefix ? prefix === hashed(0) : hasOurPrefix)))
      return true;
    // Two services may share a title, localhost:8080 and a few routes, such as /health.
    return same.length > tools.length / 2;
  }

  function unusedPrefix(): string {
    let attempt = 0;
    while (toolsUnder(hashed(attempt)).length > 0) attempt++;
    return hashed(attempt);
  }

  const earlierPrefix = [...new Set(imported.map(({ envPrefix }) => envPrefix))].find(isThisService);
  const texts = toolsUnder(earlierPrefix).flatMap(({ keys }) => findStrings(keys, []));
  return {
    envPrefix: api.envPrefix ?? earlierPrefix ?? unusedPrefix(),
    earlierPrefix,
    variablesInUse: new Set(texts.flatMap(([text]) => variablesIn(text))),
  };
}
