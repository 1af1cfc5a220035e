/** Letters that do not come apart into a base and an accent, and words that people shorten. */
const PLAIN: Record<string, string> = {
  ...{ ø: 'o', đ: 'd', ð: 'd', ł: 'l', ı: 'i', ħ: 'h', ə: 'a', ß: 'ss', æ: 'ae', œ: 'oe', þ: 'th' },
  ...{ saint: 'st', sankt: 'st', sainte: 'ste', fort: 'ft', mount: 'mt', '&': 'and' },
};

/** What is left of a name without case, accents, spaces and punctuation: `Hà Nội` and `hanoi` have one key. */
export function keyOf(name: string): string {
  return name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u02b0-\u02ff\u0640]|[\u0300-\u036f]|[\u064b-\u0655]/g, '')
    .replace(/[øđðłıħəßæœþ&]|\b(sainte?|sankt|fort|mount)(?=[ -])/g, (found) => PLAIN[found]!)
    .replace(/[^\p{L}\p{M}\p{N}]/gu, '');
}

/** A region's key without the word for its kind, which people add or leave out as they like. */
export function areaKeyOf(name: string): string {
  const kinds =
    /^(the|greater|(state|province|republic|county)( of)?|co\.?) | (state|province|prefecture|region|county|parish|district|department|governorate|municipality)$/gi;
  return keyOf(name.replace(kinds, ''));
}
