/** Turns the line endings of chunked text into LF, and notes which kinds it had. */
export class LineEndings {
  #held = '';
  #crlfCount = 0;
  #hasLf = false;
  #hasCr = false;

  normalize(chunk: string, more: boolean): string {
    let text = this.#held + chunk;
    // It may be half of a CRLF.
    this.#held = more && text.endsWith('\r') ? '\r' : '';
    if (this.#held) text = text.slice(0, -1);
    if (!text.includes('\r')) {
      this.#hasLf ||= text.includes('\n');
      return text;
    }
    this.#hasLf ||= /(?<!\r)\n/.test(text);
    const normalized = text.replaceAll('\r\n', '\n');
    this.#crlfCount += text.length - normalized.length;
    this.#hasCr ||= normalized.includes('\r');
    return normalized.replaceAll('\r', '\n');
  }

  /** Whether they were all LF, or all CRLF and none inside a value, where another parser would keep the CR. */
  arePlain(rows: number): boolean {
    return !this.#hasCr && (this.#crlfCount === 0 || (!this.#hasLf && this.#crlfCount <= rows));
  }
}
