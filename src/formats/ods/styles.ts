import type { RunFont } from '../sheets/values.js';
import type { RawAttributes } from '../sheets/xml-stream.js';

interface Style {
  font?: RunFont;
  /** For a sheet: whether it is hidden, and the page style that it is printed with. */
  hidden?: boolean;
  masterPage?: string;
}

/** The styles of `content.xml`, which come before its sheets. */
export class Styles {
  readonly #styles = new Map<string | undefined, Style>();
  #open: Style = {};

  get(name: string | undefined): Style | undefined {
    return this.#styles.get(name);
  }

  /** Takes any element, and keeps what it says of a style. */
  read(name: string, attributes: RawAttributes): void {
    if (name === 'style') {
      // A sheet's style and a cell's may have one name.
      this.#open = { masterPage: attributes['style:master-page-name'], ...this.get(attributes['style:name']) };
      this.#styles.set(attributes['style:name'], this.#open);
    } else if (name === 'table-properties') this.#open.hidden = attributes['table:display'] === 'false';
    else if (name === 'text-properties') {
      const line = attributes['style:text-line-through-style'] ?? attributes['style:text-line-through-type'];
      const raised = /^(super|[1-9])/.test(attributes['style:text-position'] ?? '');
      this.#open.font = { raised, struck: line === undefined ? undefined : line !== 'none' };
    }
  }
}
