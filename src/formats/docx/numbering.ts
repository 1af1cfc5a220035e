import { walkXml } from '../office/xml.js';

interface Level {
  format: string;
  /** Such as `%1.%2)`. */
  pattern: string;
  start: number;
}

interface List {
  definition?: string;
  /** By level, the number that its first item takes. */
  restarts: Map<number, number>;
}

/** Gives the next item of a list its label: `- `, `2. `, `4.1(b) `. */
export type Labeller = (list: string, level: number) => string;

const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };

/** Word stores no labels, only the rules for them, yet a text refers to "clause 4.2". */
export function labellerFor(numberingXml: string): Labeller {
  const definitions = new Map<string, { levels: Level[]; counts: number[] }>();
  const lists = new Map<string, List>();
  let levels: Level[] = [];
  let list: List = { restarts: new Map() };
  let index = 0;
  walkXml(numberingXml, {
    open(name, attribute) {
      const value = attribute('val') ?? '';
      const level = levels[index];
      if (name === 'abstractNum')
        definitions.set(attribute('abstractNumId') ?? '', { levels: (levels = []), counts: [] });
      else if (name === 'num') {
        lists.set(attribute('numId') ?? '', (list = { restarts: new Map() }));
        levels = [];
      } else if (name === 'abstractNumId') list.definition = value;
      else if (name === 'lvl' || name === 'lvlOverride') {
        index = Number(attribute('ilvl'));
        levels[index] = { format: 'decimal', pattern: '', start: 1 };
      } else if (name === 'startOverride') list.restarts.set(index, Number(value));
      else if (level && name === 'start') level.start = Number(value);
      else if (level && name === 'numFmt') level.format = value;
      else if (level && name === 'lvlText') level.pattern = value;
    },
  });

  return (id, depth) => {
    const { definition = '', restarts } = lists.get(id) ?? {};
    const { levels = [], counts = [] } = definitions.get(definition) ?? {};
    const level = levels[depth];
    if (!level) return '';
    counts[depth] = restarts?.get(depth) ?? (counts[depth] ?? level.start - 1) + 1;
    restarts?.delete(depth);
    counts.length = depth + 1;
    if (level.format === 'bullet') return `${'  '.repeat(depth)}- `;
    const label = level.pattern.replace(/%(\d)/g, (_, place: string) => {
      const { format = 'none', start = 1 } = levels[Number(place) - 1] ?? {};
      return formatNumber(counts[Number(place) - 1] ?? start, format);
    });
    return label && `${label} `;
  };
}

function formatNumber(number: number, format: string): string {
  if (format === 'none') return '';
  if (!(number >= 1 && number < 4000) || !/(Letter|Roman)$/.test(format)) return String(number);
  const text = format.endsWith('Roman')
    ? roman(number)
    : String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  return format.startsWith('upper') ? text.toUpperCase() : text;
}

function roman(number: number): string {
  const [letters, worth] = Object.entries(ROMAN).find(([, worth]) => worth <= number) ?? [];
  return worth ? letters + roman(number - worth) : '';
}
