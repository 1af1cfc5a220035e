import { isObject, type JsonObject } from '../../../core/json.js';

/** A reply lacks what it must hold, or holds something of the wrong type. The message names the field. */
export class UnexpectedReply extends Error {}

/** Type-checked access to an object in a provider's reply. A missing value reads as `null`. */
export class ReplyFields {
  readonly #object: JsonObject;

  constructor(value: unknown, name = 'the reply') {
    if (!isObject(value)) throw new UnexpectedReply(`${name} is not an object`);
    this.#object = value;
  }

  static list(value: unknown, name = 'the reply'): ReplyFields[] {
    return listOf(value, name).map((item) => new ReplyFields(item, `an item of ${name}`));
  }

  number(name: string): number | null {
    return this.#typed(name, 'number') as number | null;
  }

  text(name: string): string | null {
    return (this.#typed(name, 'string') as string | null) || null;
  }

  /** Throws if the value is missing. */
  required<Type extends 'number' | 'text'>(type: Type, name: string): NonNullable<ReturnType<ReplyFields[Type]>> {
    const value = this[type](name);
    if (value === null) throw new UnexpectedReply(`${name} is missing`);
    return value as NonNullable<ReturnType<ReplyFields[Type]>>;
  }

  /** A missing object reads as an empty one, as does a missing list in `objects`. */
  object(name: string): ReplyFields {
    return new ReplyFields(this.#object[name] ?? {}, name);
  }

  objects(name: string): ReplyFields[] {
    return ReplyFields.list(this.#object[name] ?? [], name);
  }

  /** The texts in a list, or among an object's values. */
  texts(name: string): string[] {
    return Object.values(this.#object[name] ?? []).filter((item) => typeof item === 'string');
  }

  /** Transposes parallel arrays, one of them `time`, into one object for each time. */
  rows(name: string): ReplyFields[] {
    const table = this.object(name).#object;
    const columns = Object.entries(table).map(([column, values]) => [column, listOf(values, column)] as const);
    return listOf(table.time, `${name}.time`).map(
      (_, row) => new ReplyFields(Object.fromEntries(columns.map(([column, values]) => [column, values[row]]))),
    );
  }

  #typed(name: string, type: string): unknown {
    const value = this.#object[name] ?? null;
    if (value !== null && typeof value !== type) throw new UnexpectedReply(`${name} is not a ${type}`);
    return value;
  }
}

function listOf(value: unknown, name: string): unknown[] {
  if (!Array.isArray(value)) throw new UnexpectedReply(`${name} is not a list`);
  return value;
}
