/** LibreOffice saves some superscripts as a position. A smaller one only adjusts the line. */
const RAISED_HALF_POINTS = 5;

/** What a run's format adds to its meaning. Without marks, 10³ would read as 103, and a struck-out price as the price. */
export interface RunFormat {
  raised?: boolean;
  struck?: boolean;
}

/** Takes note of an element among a run's properties. */
export function noteFormat(format: RunFormat, name: string, attribute: (name: string) => string | undefined): void {
  if (name === 'vertAlign') format.raised ||= attribute('val') === 'superscript';
  else if (name === 'position') format.raised ||= Number(attribute('val')) >= RAISED_HALF_POINTS;
  else if (name === 'strike' || name === 'dstrike') format.struck ||= !/^(0|false|off)$/.test(attribute('val') ?? '');
}

/** A paragraph's text with a run's after it. Word splits runs anywhere, so a mark goes on from the `previous` one. */
export function withRun(before: string, text: string, format: RunFormat, previous: RunFormat): string {
  const piece = format.raised && !previous.raised && /^[-+−]?\d|^[-+−]$/.test(text) ? `^${text}` : text;
  if (!format.struck) return before + piece;
  return previous.struck && before.endsWith('~~') ? `${before.slice(0, -2)}${piece}~~` : `${before}~~${piece}~~`;
}
