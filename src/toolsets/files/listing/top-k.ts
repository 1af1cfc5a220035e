/** Keeps the `size` items with the smallest keys, in bounded memory however many are added. */
export class TopK<Item extends { key: string }> {
  readonly #size: number;
  readonly #items: Item[] = [];
  #lastKey: string | undefined;
  #offered = 0;

  constructor(size: number) {
    this.#size = size;
  }

  /** How many items were added, kept or not. */
  get total(): number {
    return this.#offered;
  }

  add(item: Item): void {
    this.#offered++;
    if (this.#lastKey !== undefined && item.key > this.#lastKey) return;
    if (this.#items.push(item) >= this.#size * 2) this.#lastKey = this.items().at(-1)?.key;
  }

  items(): Item[] {
    this.#items.sort((a, b) => (a.key < b.key ? -1 : 1)).splice(this.#size);
    return this.#items;
  }
}
