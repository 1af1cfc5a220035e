// A reading is a line of extracted text without the marks that read_file adds, which docs/reference/formats.md lists.

const INSERTED = 'inserted|moved here';
const DELETED = 'deleted|moved away';
const LABELS = [
  ...[INSERTED, DELETED, 'hidden|white text|placeholder|(?:resolved )?(?:comment|reply)|notes|text box|row|as above'],
  ...[String.raw`image|\d+ images|chart|diagram|drawing|embedded (?:object|document)|linked document|symbol`],
  ...['highlighted|underlined|struck out|stamp|attached file|marked for redaction|page (?:number|header|footer)'],
  ...[
    'form field|check box|signature field|digital signature|no saved result|pivot table',
    String.raw`merged [A-Z\d:]+`,
  ],
  ...[String.raw`\^(?:foot|end)note [^\]]{1,20}`],
].join('|');
/** A mark up to its contents: its label, the cell that it lies over, its author, and the text that it refers to. */
const OPENING = String.raw`\[(${LABELS})(?: at [A-Z]+\d+(?::[A-Z]+\d+)?)?(?: by ([^\]]{1,100}?))?(?: on ".{0,200}?")?(?::(?: |$)|(?=\]))`;
const MARK = new RegExp(String.raw`${OPENING}|~~| <br> | <(?:https?|mailto):[^\s<>]*>`);
const TOKEN = new RegExp(String.raw`${MARK.source}|[[\]]`, 'g');
const IS_INSERTED = new RegExp(`^(${INSERTED})$`);
const IS_DELETED = new RegExp(`^(${DELETED})$`);
/** A no-break space, a soft hyphen and the like, which nobody types in a search. */
const INVISIBLE = /[\u00A0\u00AD\u2009\u200B\u2011\u202F]/g;

/** Which readings take the text inside a bracket. `isMark` is false for a bracket of the document's own. */
interface Bracket {
  isMark: boolean;
  accepted: boolean;
  rejected: boolean;
}

/**
 * The line without the wording of its marks. The first reading has all that they hold. The others have the running text
 * alone, with tracked changes accepted and rejected, so that no mark or link cuts a phrase in two.
 */
export function readingsOf(line: string): string[] {
  const hasMarks = MARK.test(line);
  if (!hasMarks && line.search(INVISIBLE) === -1) return [line];
  const readings = hasMarks ? withoutMarks(line) : [line];
  const typed = readings.map((reading) => reading.replace(INVISIBLE, typedAs));
  return [...new Set([...readings, ...typed])];
}

function typedAs(character: string, index: number, line: string): string {
  // A soft hyphen is printed where the line breaks at it.
  if (character === '\u2011' || (character === '\u00AD' && index === line.length - 1)) return '-';
  return character === '\u00AD' || character === '\u200B' ? '' : ' ';
}

function withoutMarks(line: string): string[] {
  let [whole, accepted, rejected] = ['', '', ''];
  const open: Bracket[] = [{ isMark: false, accepted: true, rejected: true }];
  const write = (text: string): void => {
    whole += text;
    if (open.at(-1)!.accepted) accepted += text;
    if (open.at(-1)!.rejected) rejected += text;
  };

  let end = 0;
  for (const { 0: token, 1: label, 2: author, index } of line.matchAll(TOKEN)) {
    write(line.slice(end, index));
    end = index + token.length;
    const outer = open.at(-1)!;
    if (label) {
      whole += author ? ` ${author} ` : ' ';
      open.push({
        isMark: true,
        accepted: outer.accepted && IS_INSERTED.test(label),
        rejected: outer.rejected && IS_DELETED.test(label),
      });
    } else if (token === '[') {
      write(token);
      open.push({ ...outer, isMark: false });
    } else if (token === ']') {
      if (outer.isMark) whole += ' ';
      else write(token);
      if (open.length > 1) open.pop();
    } else if (token === ' <br> ') write(' ');
    else if (token !== '~~') whole += token;
  }
  write(line.slice(end));
  return [whole, accepted, rejected].map((reading) => reading.replace(/ {2,}/g, ' ').trim());
}
