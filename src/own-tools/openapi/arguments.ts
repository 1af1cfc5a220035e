import type { Schema } from '../../core/schema.js';
import { quote } from '../../core/text.js';
import { UnsupportedFeature } from './document.js';
import { mergeAllOf, typesOf } from './merge.js';
import { argumentSchema } from './schemas.js';
import { joinSentences, plainText } from './text.js';

/** What both a placeholder and every client take as an argument's name. */
const VALID_NAME = /^\w[\w.-]{0,63}$/;
/** Signs that make a filter of a name, as in `DateSent<`. Dropping one would change what the name means. */
const OPERATORS = new Map([
  ['<=', 'lte'],
  ['>=', 'gte'],
  ['<', 'lt'],
  ['>', 'gt'],
  ['!', 'not'],
]);

export interface RequestInput {
  /** The name in the API, which may differ from the argument's. */
  name: string;
  /** `path`, `query`, `header` or `body`. */
  location: string;
  schema: unknown;
  required: boolean;
  description?: unknown;
  inJson?: boolean;
  /** Whether characters such as / and : are sent as they are. */
  allowReserved?: boolean;
  /** The names of the other parameters, or of the body's other members. */
  siblings?: string[];
}

/** The arguments of one tool, gathered from all the parts of its request. */
export class ToolArguments {
  readonly #properties = new Map<string, Schema>();
  readonly #required = new Set<string>();

  /** Optional inputs that cannot be sent, each with the reason. */
  readonly leftOut: string[] = [];
  /** The input that each argument stands for. */
  readonly inputs = new Map<string, RequestInput>();
  /** Whether a schema was too large to give in full. */
  isCut = false;

  /** Gives the value of an input that is not the model's to fill in, or null if that input is not to be sent. */
  readonly presetOf: (input: RequestInput) => string | null | undefined;

  /** The names that the API gives the inputs so far. */
  readonly apiNames = new Set<string>();
  readonly #reserved: Set<string>;

  /** A name in `reserved` goes only to an input that the API calls so. */
  constructor(presetOf: ToolArguments['presetOf'], reserved = new Set<string>()) {
    this.presetOf = presetOf;
    this.#reserved = reserved;
  }

  /** Sets the input's preset value in `fields`. Returns false if it has none, and so needs an argument. */
  fillPreset(input: RequestInput, fields: Record<string, unknown>): boolean {
    const preset = this.presetOf(input);
    if (preset) fields[input.name] = preset;
    return preset !== undefined;
  }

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
  add(input: RequestInput): string {
    const { name, location, description, inJson = false } = input;
    const { schema, isCut } = argumentSchema(input.schema, inJson);
    this.isCut ||= isCut;
    const fallback =
      name === location
        ? `The ${location} of the request.`
        : `The ${plainText(name, 100)} in the request's ${location}.`;
    schema.description = joinSentences(plainText(description, 300), schema.description ?? '') || fallback;
    return this.#declare(input, schema, input);
  }

  /** Adds an argument for the path of a local file to upload, or for a list of them. `types` are its media types. */
  addFile(input: RequestInput, types: string): string {
    const source = mergeAllOf(input.schema);
    const isList = typesOf(source).includes('array');
    const description = joinSentences(
      `${isList ? 'The paths of local files' : 'The path of a local file'} to upload${types && ` (${plainText(types, 100)})`}.`,
      plainText(input.description, 200),
      plainText(source.description, 200),
    );
    const shape = isList ? { type: 'array', items: { type: 'string' } } : { type: 'string' };
    return this.#declare(input, { ...shape, 'x-path': 'read', description });
  }

  /** Adds an argument that the document does not have, such as the one that picks a reply's fields. */
  addOwn(name: string, location: string, schema: Schema, required = false): string {
    return this.#declare({ name, location, required }, schema);
  }

  #declare({ name, location, required }: Omit<RequestInput, 'schema'>, schema: Schema, input?: RequestInput): string {
    const isValid = VALID_NAME.test(name);
    const plain = isValid ? name : cleaned(name) || location;
    const isTaken = (one: string): boolean =>
      this.#properties.has(one) || one in Object.prototype || (one !== name && this.#reserved.has(one));
    let unique = plain;
    for (let tries = 1; isTaken(unique); tries++) {
      unique = `${location}_${plain.slice(0, 50)}${tries > 1 ? `_${tries}` : ''}`;
    }
    // `page_size` is plainly `page[size]`, unless it has a rival.
    if (!isValid && (unique !== plain || /[^\w.[\]$ -]|^-/.test(name)))
      schema.description = joinSentences(`Sent as "${plainText(name, 100)}".`, schema.description ?? '');
    this.apiNames.add(name);
    this.#properties.set(unique, schema);
    if (required) this.#required.add(unique);
    if (input) this.inputs.set(unique, input);
    return `{{${unique}}}`;
  }

  /** Drops arguments that `request` has no placeholder for, as when two objects have a member of the same name. */
  dropUnused(request: object): void {
    const text = JSON.stringify(request);
    for (const name of [...this.#properties.keys()].filter((one) => !text.includes(`{{${one}}}`))) {
      this.#properties.delete(name);
      this.#required.delete(name);
      this.inputs.delete(name);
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

function cleaned(name: string): string {
  return name
    .replace(/[<>]=?|!/g, (sign) => ` ${OPERATORS.get(sign)} `)
    .replace(/[^\w.-]+/g, '_')
    .replace(/^[_.-]+|_+$/g, '')
    .slice(0, 50);
}
