import type { XmlElement } from '../office/element.js';
import { formatNumeral } from '../office/numerals.js';
import { bulletOf, inUnicode } from '../office/symbols.js';
import { fontOf, inherited, type Styles } from './styles.js';

const DEPTHS = [0, 1, 2, 3, 4, 5, 6, 7, 8];

interface Level {
  format: string;
  /** Such as `%1.%2)`. */
  pattern: string;
  start: number;
  /** An item at a depth below this restarts the level. */
  restartDepth: number;
  /** Whether the label shows every level in digits, as in "Article IV, Section 4.1". */
  isLegal: boolean;
  /** The paragraph style that is tied to the level. */
  style?: string;
  font?: string;
}

interface List {
  levels: (Level | undefined)[];
  /** The last number at each depth. Lists with one definition share it, and so continue each other. */
  counts: (number | undefined)[];
  /** The depths at which the list's first item starts afresh. */
  restarts: Set<number>;
}

/** Counts list items. Word stores no labels, only the rules for them, yet a text refers to "clause 4.2". */
export class Numbering {
  readonly #lists = new Map<string | undefined, List>();

  constructor(root: XmlElement | undefined, styles: Styles) {
    const definitions = new Map(
      root?.all('abstractNum').map((element) => [element.attributes.abstractNumId, { element, counts: [] }]),
    );
    const instances = new Map(root?.all('num').map((instance) => [instance.attributes.numId, instance]));
    for (const [id, instance] of instances) {
      const own = definitions.get(instance.value('abstractNumId'));
      // A definition may only name a list style, whose own list has the levels.
      const linked = styles.lineage(own?.element.value('numStyleLink'))[0]?.value('pPr', 'numPr', 'numId');
      const definition = definitions.get(instances.get(linked)?.value('abstractNumId')) ?? own;
      if (!definition) continue;
      const restarts = new Set<number>();
      const levels = DEPTHS.map((depth) => {
        const isHere = ({ attributes }: XmlElement): boolean => Number(attributes.ilvl) === depth;
        const override = instance.all('lvlOverride').find(isHere);
        const start = override?.value('startOverride');
        if (start !== undefined) restarts.add(depth);
        const sources = [override?.child('lvl'), definition.element.all('lvl').find(isHere)].filter(
          (source) => !!source,
        );
        return sources.length > 0 ? levelOf(sources, depth, start) : undefined;
      });
      this.#lists.set(id, { levels, counts: definition.counts, restarts });
    }
  }

  /** Counts the paragraph if it is in a list, and gives its label: `- `, `2. `, `4.1(b) `. */
  next(paragraph: XmlElement, styles: XmlElement[]): string {
    const sources = [paragraph, ...styles];
    const list = this.#lists.get(inherited(sources, (source) => source.value('pPr', 'numPr', 'numId')));
    if (!list) return '';
    const { levels, counts, restarts } = list;
    const depth = Number(
      inherited(sources, (source) => {
        const tied = levels.findIndex((level) => level?.style && level.style === source.attributes.styleId);
        return tied >= 0 ? tied : source.value('pPr', 'numPr', 'ilvl');
      }) ?? 0,
    );
    const level = levels[depth];
    if (!level) return '';

    const last = restarts.delete(depth) ? undefined : counts[depth];
    counts[depth] = last === undefined ? level.start : last + 1;
    for (const [other, { start = 1, restartDepth = other } = {}] of levels.entries()) {
      // A level that is skipped on the way down has used up its first number.
      if (other < depth) counts[other] ??= start;
      else if (other > depth && depth < restartDepth) counts[other] = undefined;
    }

    if (level.format === 'bullet') return `${'  '.repeat(depth)}${bulletOf(level.pattern, level.font)} `;
    const label = level.pattern.replace(/%([1-9])/g, (_, place: string) => {
      const { format = 'none', start = 1 } = levels[Number(place) - 1] ?? {};
      return formatNumeral(
        counts[Number(place) - 1] ?? start,
        level.isLegal && format !== 'decimalZero' ? 'decimal' : format,
      );
    });
    return label.trim() && `${inUnicode(label.trim(), /[\uf020-\uf0ff]/.test(label) ? level.font : '')} `;
  }
}

function levelOf(sources: XmlElement[], depth: number, start: string | undefined): Level {
  const value = (name: string): string | undefined => inherited(sources, (source) => source.value(name));
  const format = value('numFmt') ?? 'decimal';
  return {
    format:
      format === 'custom' && sources[0]!.child('numFmt')?.attributes.format?.startsWith('0') ? 'decimalZero' : format,
    pattern: value('lvlText') ?? '',
    start: Number(start ?? value('start') ?? 0),
    restartDepth: Number(value('lvlRestart') ?? depth),
    isLegal: sources[0]!.flag('isLgl') ?? false,
    style: value('pStyle'),
    font: inherited(sources, fontOf),
  };
}
