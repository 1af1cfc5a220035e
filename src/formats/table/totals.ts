import type { Decimal } from './decimal.js';
import type { NumberReadings } from './numbers.js';

const TOTAL = String.raw`(?:grand |sub[- ]?|sous-|net |overall )?(?:totals?|totale|totaal|totalt|total général|total general)|sum|summa|suma|somme|(?:gesamt|zwischen|end)?summe|(?:ins)?gesamt|(?:gesamt)?ergebnis|razem|итого|всего|[合小総总][計计]`;
const BARE = new RegExp(String.raw`^(?:${TOTAL})\s?:?$`, 'i');
const NAMED = new RegExp(String.raw`^(?:${TOTAL})[\s:(]|\s(?:${TOTAL}):?$`, 'i');
const BREAKDOWN = /^(?:of which|thereof|davon|darunter|dont|waarvan|di cui)\b/i;
const STATISTIC = /^(?:average|avg|mean|median|count|min(?:imum)?|max(?:imum)?|mittelwert|durchschnitt|moyenne):?$/i;
const MAX_LABEL_LENGTH = 80;
const MAX_OPEN_GROUPS = 200;
const FLOAT_ERROR = 1e-11;

/** `bare` is a word such as `Total` alone. `named` has more: `Total cases`, `North Total`, but also `Total Energies`. */
export type TotalLabel = 'bare' | 'named';

/** A row's numbers, by column. */
export type Figures = (NumberReadings | undefined)[];

/** Each column's sum so far, with a decimal point and with a decimal comma. NaN for a mark that reads fewer of its cells. */
export interface RunningSums {
  rows: number;
  sums: [point: number, comma: number][];
}

export function totalLabelOf(text: string): TotalLabel | undefined {
  if (text.length > MAX_LABEL_LENGTH) return undefined;
  return BARE.test(text) ? 'bare' : NAMED.test(text) ? 'named' : undefined;
}

/** Under a total, it starts a part of that total. */
export function isBreakdown(label: string): boolean {
  return BREAKDOWN.test(label);
}

export function isStatistic(label: string): boolean {
  return STATISTIC.test(label);
}

/** Tells totals by their arithmetic: one sums the rows since the top, or since an earlier total or heading. */
export class Totals {
  /** Where each open group starts, outermost first. */
  #starts: RunningSums[] = [{ rows: 0, sums: [] }];

  /** Lets a later total start from here. */
  startGroup(now: RunningSums): void {
    if (this.#starts.at(-1)!.rows === now.rows) return;
    // The first stays for the grand total.
    if (this.#starts.push(now) > MAX_OPEN_GROUPS) this.#starts.splice(1, 1);
  }

  /** Whether `figures` sum a group of at least `minRows`. If so, the groups inside that one are closed. */
  closesGroup(figures: Figures, now: RunningSums, minRows: number): boolean {
    const at = this.#starts.findLastIndex(
      (start) => now.rows - start.rows >= minRows && sumsAmong(figures, start, now).length > 0,
    );
    if (at < 0) return false;
    this.#starts.length = at + 1;
    this.startGroup(now);
    return true;
  }
}

/**
 * Those of a row's figures that are the sums from `start` to `end`, give or take the fraction `slack`. None if they are
 * too few, though a total may also hold a rate or an average. Zeros prove nothing.
 */
export function sumsAmong(figures: Figures, start: RunningSums, end: RunningSums, slack = FLOAT_ERROR): Decimal[] {
  const matches: Decimal[] = [];
  let others = 0;
  for (const [column, number] of figures.entries()) {
    if (!number || (number.point ?? number.comma)!.value === 0) continue;
    const sums = groupSums(start, end, column);
    const match = [number.point, number.comma].find((reading, variant) => {
      const sum = sums[variant]!;
      // A total may be rounded to fewer digits than its parts.
      return reading && Math.abs(reading.value - sum) <= 0.5 / 10 ** reading.scale + Math.abs(sum) * slack;
    });
    if (match) matches.push(match);
    else if (number.unit !== '%') others++;
  }
  return matches.length * 2 >= others ? matches : [];
}

/** A column's sums from `start` to `end`, with each decimal mark. */
export function groupSums(start: RunningSums, end: RunningSums, column: number): number[] {
  return [0, 1].map((variant) => (end.sums[column]?.[variant] ?? 0) - (start.sums[column]?.[variant] ?? 0));
}
