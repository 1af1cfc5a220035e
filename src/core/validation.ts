import type { DefinedError, ErrorObject } from 'ajv';
import { ToolError } from './errors.js';
import type { JsonObject } from './json.js';
import { dropPlaceholders, repairArguments } from './repair.js';
import type { Schema, Validator } from './schema.js';
import { didYouMean, quote } from './text.js';

const MAX_PROBLEMS = 5;

/** A repaired copy of the arguments that ajv accepts, with the defaults filled in. */
export function validArguments(sent: JsonObject, schema: Schema, validate: Validator, readOnly: boolean): JsonObject {
  const args = repairArguments(sent, schema);
  if (validate(args)) return args;
  dropPlaceholders(args, schema, validate.errors ?? [], readOnly);
  if (validate(args)) return args;
  const errors = (validate.errors ?? []).filter((error) => !isWrongBranch(error));
  // The validator outlives the call, and its errors hold the caller's values.
  validate.errors = null;
  const problems = new Set(errors.slice(0, MAX_PROBLEMS).map(explain));
  if (errors.length > MAX_PROBLEMS) problems.add(`There are ${errors.length - MAX_PROBLEMS} more problems.`);
  throw new ToolError('invalid_arguments', `Invalid arguments: ${[...problems].join(' ')}`);
}

/** One of ajv's errors as a sentence: which value, what was wrong, what would work. */
export function explain(problem: ErrorObject): string {
  const error = problem as DefinedError;
  const properties = (error.parentSchema?.properties ?? {}) as Record<string, Schema>;
  const subject = error.instancePath ? nameAt(error.instancePath) : 'The arguments';
  switch (error.keyword) {
    case 'required': {
      const { missingProperty } = error.params;
      const description = properties[missingProperty]?.description?.replace(/\.$/, '');
      return `${nameAt(`${error.instancePath}/${missingProperty}`)} is required${description ? ` (${description})` : ''}.`;
    }
    case 'additionalProperties': {
      const { additionalProperty } = error.params;
      const known = Object.keys(properties);
      const advice = known.length > 0 ? `Known: ${known.join(', ')}.` : 'None is expected.';
      return `${nameAt(`${error.instancePath}/${additionalProperty}`)} is unknown. ${didYouMean(additionalProperty, known) ?? advice}`;
    }
    case 'enum':
      return `${subject} must be one of ${error.params.allowedValues.map(quote).join(', ')}, not ${quote(error.data)}.`;
    case 'anyOf': {
      const types = (error.schema as Schema[]).flatMap(({ type }) => type ?? 'value of another form');
      return `${subject} must be ${[...new Set(types)].map(withArticle).join(' or ')}, as its schema has them, not ${quote(error.data)}.`;
    }
    case 'type':
      return `${subject} must be ${[error.params.type].flat().map(withArticle).join(' or ')}, not ${quote(error.data)}.`;
    default:
      return `${subject} ${error.message?.replace('NOT', 'not')}; it is ${quote(error.data)}.`;
  }
}

/** That a value is not of one choice's type says nothing that the error of the whole `anyOf` does not. */
function isWrongBranch({ schemaPath }: ErrorObject): boolean {
  return /\/anyOf\/\d+\/type$/.test(schemaPath);
}

/** `/edits/0/oldText` becomes `"edits[0].oldText"`. */
function nameAt(pointer: string): string {
  return quote(
    pointer
      .replace(/\/(\d+)(?=\/|$)/g, '[$1]')
      .replaceAll('/', '.')
      .replace(/^\./, ''),
  );
}

function withArticle(type: string): string {
  return type === 'null' ? type : `${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type}`;
}
