import type { Schema } from '../../core/schema.js';
import { quote } from '../../core/text.js';
import { UnsupportedFeature } from './document.js';
import { argumentSchema } from './schemas.js';
import { joinSentences, plainText } from './text.js';

export interface RequestInput {
  /** The name in the API, which may differ from the argument's. */
  name: string;
  /** `path`, `query`, `header` or `body`. */
  location: string;
  schema: unknown;
  required: boolean;
  description?: unknown;
  inJson?: boolean;
}

/** The arguments of one tool, gathered from all the parts of its request. */
export class ToolArguments {
  readonly #properties = new Map<string, Schema>();
  readonly #required = new Set<string>();

  /** Optional inputs that cannot be sent, each with the reason. */
  readonly leftOut: string[] = [];

  /** Runs `add`. If that finds `input` unsupported, the tool goes without it, unless it is required. */
  ifSupported({ name, required }: RequestInput, add: () => unknown): void {
    try {
      add();
    } catch (error) {
      if (required || !(error instanceof UnsupportedFeature)) throw error;
      this.leftOut.push(`its optional ${quote(name)}, because ${error.message}`);
    }
  }

  /** Returns the placeholder for it. */
  add({ name, location, schema, required, description, inJson = false }: RequestInput): string {
    const plain =
      name
        .replace(/[^\w.-]+/g, '_')
        .replace(/^[_.-]+|_+$/g, '')
        .slice(0, 50) || location;
    let unique = plain;
    for (let tries = 1; this.#properties.has(unique) || unique in Object.prototype; tries++) {
      unique = `${location}_${plain}${tries > 1 ? `_${tries}` : ''}`;
    }
    const converted = argumentSchema(schema, inJson);
    const fallback =
      name === location
        ? `The ${location} of the request.`
        : `The ${plainText(name, 100)} in the request's ${location}.`;
    converted.description = joinSentences(plainText(description, 300), converted.description ?? '') || fallback;
    this.#properties.set(unique, converted);
    if (required) this.#required.add(unique);
    return `{{${unique}}}`;
  }

  /** Drops arguments that `request` has no placeholder for, as when two objects have a member of the same name. */
  dropUnused(request: object): void {
    const text = JSON.stringify(request);
    for (const name of [...this.#properties.keys()].filter((one) => !text.includes(`{{${one}}}`))) {
      this.#properties.delete(name);
      this.#required.delete(name);
      this.leftOut.push(`${quote(name)}, because it has no field of its own in the request`);
    }
  }

  get schema(): Schema {
    return {
      type: 'object',
      properties: Object.fromEntries(this.#properties),
      ...(this.#required.size > 0 && { required: [...this.#required] }),
      additionalProperties: false,
    };
  }
}
