import { existsSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { MIN_SECRET_LENGTH } from './redact.js';

/** The words of a name in camel case, snake case or the like. */
const WORDS = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
/** These count at the end of a longer word too, as in PGPASSWORD. */
const SECRET_ENDING = /(token|secret|pass(word|wd|phrase|code)|credential|webhook|mnemonic|key|pass)s?$/;
const EVERYDAY_WORD =
  /^((mon|don|tur|turn|hoc|joc|hot|whis|sort|pub)key|(com|by|sur|tres|over|under|encom|low|high)pass)s?$/;
const SECRET_WORD =
  /^((db)?pwd?|pat|pin|otp|psk|sas|jwt|dsn|salt|creds?|hook|cookies?|session(id)?|bearer|o?auth|authorization|sig|signature|appid)$/;
/** Keys that identify something and open nothing. */
const PLAIN_KEY = /\b(project|issue|space|sort|partition|primary|foreign|cache|object|public) keys?\b/g;
/** A name such as TOKEN_FILE or AUTH_URL, which says something about a secret and is not one. */
const ABOUT_A_SECRET =
  /\b(file|dir|folder|host|port|domain|region|name|type|method|mode|o?auth (user|username|email)|scopes?|issuer|audience|prefix|rate|limit|ttl|timeout|(o?auth|token) (base )?(ur[il]|endpoint))$/;

const LOCAL_PATH = /^(\/(?!\/)|~[/\\]|\.\.?[/\\]|[a-z]:[/\\])/i;
const PATH_NAME = /(DIR|DIRECTORY|FOLDER|FILE|ROOT|HOME|^PATH)$/i;

/** The password runs to the last `@`, as people often leave it unencoded. */
const URL_PASSWORD = /:\/\/[^\s/:]*:(?!\d+\/)(\S{1,1000})@/;
const WEBHOOK_URL = /^https?:\/\/(\S*\W)?(web)?hooks?\w?[./]\S/i;
/** `Bearer TOKEN`, with any scheme, and perhaps after the header's name. */
const AFTER_SCHEME = /^\s*(?:[\w-]+:(?!\/) *(?:[\w-]+ +)?|[\w-]+ +)(\S+)\s*$/;
/** `name=value`, as in a query string or a connection string. */
const SETTING = /(?<![\w-])([\w-]+)=([^\s&;]+)/g;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Where a letter meets a digit, or a small letter a capital: seldom in words, often in random text. */
const CLASS_CHANGE = /[a-z](?=[A-Z\d])|[A-Z](?=\d|[A-Z][a-z])|\d(?=[A-Za-z])/g;

/** How far before and after a variable its use is looked for. */
const MAX_CONTEXT = 200;
/** Text that marks the value after it as a credential, whatever the variable's name. */
const CREDENTIAL_LEADS = [
  /\b(bearer|basic|password|identified by) +["']?$/i,
  /\s(-H|--header|--proxy-header)[ =]?["']?([\w-]+: *([\w-]+[ =])?)?$/,
  /\s(-[uU]|--user|--proxy-user)[ =]?["']?\S*:$/,
  /\s-[pP] ?["']?$/,
  /(redis|valkey)-cli\b.*\s-a $|\bldap\w+\b.*\s-w $|\bcurl\b.*\s-[ub] $/,
];
/** The name that a value is given under: `name=`, `"name": "` or `--name `. */
const LABELS = [/([\w.-]+)["']?\s*[=:]\s*["']?(token |bot )?[^\s&;,"'=/]*$/i, /\s--?([\w-]+) ["']?[^\s"']*$/];

/** Whether the name of a variable, field or flag says that its value is a secret. */
export function isSecretName(name: string): boolean {
  const words = (name.match(WORDS) ?? []).join(' ').toLowerCase().replace(PLAIN_KEY, '');
  if (ABOUT_A_SECRET.test(words)) return false;
  return words
    .split(' ')
    .some((word) => SECRET_WORD.test(word) || (SECRET_ENDING.test(word) && !EVERYDAY_WORD.test(word)));
}

/** Whether what stands at `index` of a URL, command line or body is used as a credential. */
export function isCredentialAt(text: string, index: number): boolean {
  const before = text.slice(Math.max(0, index - MAX_CONTEXT), index);
  const after = text.slice(index, index + MAX_CONTEXT);
  if (/:\/\/[^\s/]*$/.test(before) && /^[^\s/]*@/.test(after)) return true;
  if (CREDENTIAL_LEADS.some((lead) => lead.test(before))) return true;
  return LABELS.some((label) => isSecretName(label.exec(before)?.[1] ?? ''));
}

/** A masked path is of no use to the next call. A password may begin with a slash too, so its shape is not enough. */
export function isLocalPath(name: string, value: string): boolean {
  return LOCAL_PATH.test(value) && (PATH_NAME.test(name) || existsSync(value));
}

export function looksSecret(value: string): boolean {
  if (WEBHOOK_URL.test(value) || /PRIVATE KEY|^(Bearer|Basic) \S+$/.test(value)) return true;
  return passwordsIn(value).length > 0 || value.split(/[^\w+/=-]/).some(looksRandom);
}

/** The parts of a URL, header or connection string that are secret alone too, as an error may repeat only one. */
export function secretParts(value: string): string[] {
  const inPath = /^https?:\/\/[^/]+\/(.*)/i.exec(value)?.[1]?.split(/[/?&=#]/) ?? [];
  return [...passwordsIn(value), ...inPath.filter(looksRandom), ...(AFTER_SCHEME.exec(value)?.slice(1) ?? [])]
    .map((part) => part.replace(/^(["'])(.*)\1,?$/, '$2'))
    .flatMap((part) => [part, unescape(part)])
    .filter((part) => part.length >= MIN_SECRET_LENGTH);
}

function passwordsIn(value: string): string[] {
  const settings = [...value.matchAll(SETTING)].filter(([, name]) => isSecretName(name!));
  return [...(URL_PASSWORD.exec(value)?.slice(1) ?? []), ...settings.map(([, , password]) => password!)];
}

/** As in `JohnDoe/MyWebApp` or `AdventureWorksDW2019`: words with vowels, up to two acronyms, and digits only at the end. */
function isCamelCase(text: string): boolean {
  if (!/^[A-Za-z/_-]{1,60}\d{0,4}$/.test(text)) return false;
  const parts = text.match(WORDS) ?? [];
  const acronyms = parts.filter((part) => /^[A-Z]{2,4}$/.test(part));
  const words = parts.filter((part) => /^.[a-z]/.test(part) && /[aeiouy]/i.test(part));
  const { length } = words.join('');
  return (
    acronyms.length <= 2 && words.length + acronyms.length === parts.length && length >= Math.max(12, words.length * 3)
  );
}

/** Words and numbers are short, or joined by punctuation. A key is one long run, or keeps changing character class. */
function looksRandom(text: string): boolean {
  const changes = (part: string): number => part.match(CLASS_CHANGE)?.length ?? 0;
  const runs = text.match(/[A-Za-z\d]+/g) ?? [];
  const { length } = runs.join('');
  const share = (pattern: RegExp): number => (text.match(pattern)?.length ?? 0) / length;
  // Words have few capitals, or nothing else.
  const mixesCase = share(/[A-Z]/g) >= 0.2 && share(/[a-z]/g) >= 0.15;
  if (isCamelCase(text)) return false;
  if (UUID.test(text) || (text.length >= 16 && share(CLASS_CHANGE) >= (mixesCase ? 0.15 : 0.3))) return true;
  return runs.some((run) => run.length >= 32 || (run.length >= 20 && changes(run) >= 4));
}
