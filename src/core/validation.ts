import type { DefinedError, ErrorObject } from 'ajv';
import { narrowChoices, type Problem } from './choices.js';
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
  const errors = narrowChoices(validate.errors ?? []);
  // The validator outlives the call, and its errors hold the caller's values.
  validate.errors = null;
  const problems = new Set(errors.slice(0, MAX_PROBLEMS).map(describe));
  if (errors.length > MAX_PROBLEMS) problems.add(`There are ${errors.length - MAX_PROBLEMS} more problems.`);
  throw new ToolError('invalid_arguments', `Invalid arguments: ${[...problems].join(' ')}`);
}

function describe({ error, alternatives }: Problem): string {
  if (!alternatives) return explain(error);
  const texts = [...new Set(alternatives.map((problems) => problems.slice(0, 2).map(describe).join(' ')))];
  if (texts.length === 1) return texts[0]!;
  const more = texts.length > MAX_PROBLEMS ? ` It has ${texts.length - MAX_PROBLEMS} more forms.` : '';
  return `${subjectOf(error)} must fit one of several forms. Either: ${texts.slice(0, MAX_PROBLEMS).join(' Or: ')}${more}`;
}

/** One of ajv's errors as a sentence: which value, what was wrong, what would work. */
export function explain(problem: ErrorObject): string {
  const error = problem as DefinedError;
  const properties = (error.parentSchema?.properties ?? {}) as Record<string, Schema>;
  const subject = subjectOf(error);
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
    case 'const':
      return `${subject} must be ${quote(error.params.allowedValue)}, not ${quote(error.data)}.`;
    case 'oneOf':
    case 'anyOf': {
      if (error.keyword === 'oneOf' && error.params.passingSchemas)
        return `${subject} must fit exactly one of the forms in its schema, but ${quote(error.data)} fits several.`;
      const types = (error.schema as Schema[]).flatMap(({ type }) => type ?? 'value of another form');
      return `${subject} must be ${[...new Set(types)].map(withArticle).join(' or ')}, as its schema has them, not ${quote(error.data)}.`;
    }
    case 'type':
      return `${subject} must be ${[error.params.type].flat().map(withArticle).join(' or ')}, not ${quote(error.data)}.`;
    default:
      return `${subject} ${error.message?.replace('NOT', 'not')}; it is ${quote(error.data)}.`;
  }
}

function subjectOf({ instancePath }: ErrorObject): string {
  return instancePath ? nameAt(instancePath) : 'The arguments';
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
