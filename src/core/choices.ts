// Where a value fails a oneOf or an anyOf, ajv reports the errors of every branch. Only those of the branch meant help.
import type { ErrorObject } from 'ajv';
import { isObject } from './json.js';
import { propertySchema, type Schema } from './schema.js';

export interface Problem {
  error: ErrorObject;
  /** For a choice in which several branches are as likely to be meant, the problems of each. */
  alternatives?: Problem[][];
}

interface Branch {
  schema: Schema;
  problems: Problem[];
}

/** `errors` are in ajv's order, in which those of a choice's branches come just before its own. */
export function narrowChoices(errors: ErrorObject[]): Problem[] {
  const problems: Problem[] = [];
  for (const error of errors) {
    if (error.keyword !== 'oneOf' && error.keyword !== 'anyOf') {
      problems.push({ error });
      continue;
    }
    const start = problems.findLastIndex((one) => !isWithin(one, error, '')) + 1;
    const within = problems.splice(start);
    const branches = (error.schema as Schema[]).map((schema, index) => ({
      schema,
      problems: within.filter((one) => isWithin(one, error, `${index}/`)),
    }));
    for (const problem of narrow(error, branches)) problems.push(problem);
  }
  return problems;
}

function isWithin({ error }: Problem, choice: ErrorObject, branch: string): boolean {
  return (
    error.schemaPath.startsWith(`${choice.schemaPath}/${branch}`) &&
    `${error.instancePath}/`.startsWith(`${choice.instancePath}/`)
  );
}

function narrow(choice: ErrorObject, branches: Branch[]): Problem[] {
  const isOfAnotherType = ({ error, alternatives }: Problem): boolean =>
    error.instancePath === choice.instancePath &&
    /^(type|oneOf|anyOf|false schema)$/.test(error.keyword) &&
    !alternatives;
  const typed = branches.filter(({ problems }) => !problems.some(isOfAnotherType));
  if (typed.length === 0 || typed.some(({ problems }) => problems.length === 0)) return [{ error: choice }];

  // A tag is the value itself, or a member such as "kind", for which the branches allow different constants.
  const wrongTags = typed.map((branch) =>
    branch.problems.map(({ error }) => error).find((error) => isTag(error, choice, branch, typed)),
  );
  const tagged = typed.filter((_, index) => !wrongTags[index]);
  const [first] = wrongTags;
  if (first && wrongTags.every((error) => error?.instancePath === first.instancePath)) {
    const allowedValues = [...new Set(wrongTags.flatMap((error) => constantsOf(error!.parentSchema)))];
    return [{ error: { ...first, keyword: 'enum', params: { allowedValues } } }];
  }

  const given = isObject(choice.data) ? Object.keys(choice.data) : [];
  const knownMembers = ({ schema }: Branch): number =>
    given.filter((name) => propertySchema(schema, name) ?? schema.required?.includes(name)).length;
  const candidates = tagged.length > 0 ? tagged : typed;
  const most = Math.max(...candidates.map(knownMembers));
  const alternatives = candidates.filter((one) => knownMembers(one) === most).map(({ problems }) => problems);
  return alternatives.length === 1 ? alternatives[0]! : [{ error: choice, alternatives }];
}

function isTag(error: ErrorObject, choice: ErrorObject, branch: Branch, branches: Branch[]): boolean {
  if (error.keyword !== 'const' && error.keyword !== 'enum') return false;
  if (error.instancePath === choice.instancePath) return true;
  const name = error.instancePath.slice(choice.instancePath.length + 1);
  const allowedBy = ({ schema }: Branch): string => JSON.stringify(constantsOf(propertySchema(schema, name)));
  return (
    (constantsOf(error.parentSchema).length === 1 && !name.includes('/')) ||
    branches.some((other) => allowedBy(other) !== '[]' && allowedBy(other) !== allowedBy(branch))
  );
}

function constantsOf(schema: Schema = {}): unknown[] {
  return isObject(schema) && 'const' in schema ? [schema.const] : (schema.enum ?? []);
}
