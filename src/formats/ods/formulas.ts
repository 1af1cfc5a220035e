import { decodeEntities } from '../office/xml.js';

/** OpenFormula's `of:=SUM([.A1:.A3];[$Costs.B1])` in the notation of Excel: `=SUM(A1:A3,Costs!B1)`. */
export function formulaText(stored: string): string {
  const token = /"[^"]*"|\[((?:'[^']*'|[^\]'])*)\]|COM\.MICROSOFT\.|(?<=\])!|[;|~]/g;
  const replacements: Record<string, string> = { ';': ',', '|': ';', '~': ',', '!': ' ', 'COM.MICROSOFT.': '' };
  const formula = decodeEntities(stored);
  if (!/^(of|oooc):/.test(formula)) return formula.replace(/^\w+:=/, '=');
  return formula
    .replace(/^\w+:/, '')
    .replace(token, (text, reference?: string) =>
      reference ? referenceText(reference) : (replacements[text] ?? text),
    );
}

function referenceText(reference: string): string {
  const sheet = String.raw`\$?((?:'[^']*')+|[^.':]*)`;
  const match = new RegExp(String.raw`^${sheet}\.([^:]+)(?::${sheet}\.(.+))?$`).exec(reference);
  // A reference to another file has no like in Excel's notation.
  if (!match) return `[${reference}]`;
  const [, firstSheet, first, lastSheet, last] = match;
  const sheets = lastSheet && lastSheet !== firstSheet ? `${firstSheet}:${lastSheet}` : firstSheet;
  return `${sheets ? `${sheets}!` : ''}${first}${last ? `:${last}` : ''}`;
}
