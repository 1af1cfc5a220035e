/** A shorter value, such as a port or "true", would turn up in results by chance. */
const SHORTEST_SECRET = 8;

export type Redact = (text: string) => string;

/** Replaces each secret with its label, also where it is URL- or JSON-encoded. Redact a text before cutting it. */
export function createRedact(labelBySecret: ReadonlyMap<string, string>): Redact {
  const labels = new Map<string, string>();
  for (const [secret, label] of labelBySecret) {
    if (secret.length < SHORTEST_SECRET) continue;
    // A label stands for itself, so that redacting twice is the same as once.
    for (const form of [label, ...formsOf(secret)]) labels.set(form, label);
  }
  if (labels.size === 0) return (text) => text;
  const longestFirst = [...labels.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map((form) => form.replace(/[^\w]/g, '\\$&')).join('|'), 'g');
  return (text) => text.replace(pattern, (form) => labels.get(form)!);
}

function formsOf(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const text = secret.toWellFormed();
  const inUrls = [encodeURIComponent(text), encodeURI(text), new URLSearchParams({ '': text }).toString().slice(1)];
  const escaping = (characters: RegExp): string =>
    json.replace(characters, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return [
    secret,
    // Headers and shells drop the line break that a pasted value may end with.
    ...(secret.trim().length >= SHORTEST_SECRET ? [secret.trim()] : []),
    ...inUrls,
    ...inUrls.map((form) => form.replace(/%[\dA-F]{2}/g, (byte) => byte.toLowerCase())),
    json,
    // As PHP, Python and Go write JSON.
    json.replaceAll('/', '\\/'),
    escaping(/[^ -~]/g),
    escaping(/[<>&]/g),
  ];
}
