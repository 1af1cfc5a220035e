/** A word as a POSIX shell would need it typed. It is only for showing: no shell runs a command. */
export function shellQuote(word: string): string {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
