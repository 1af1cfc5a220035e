import { ToolError } from '../../../core/errors.js';
import { formatMoment, parseMoment } from '../../../core/moment.js';
import { ResolvedPath } from '../../../core/paths.js';
import { count } from '../../../core/text.js';
import type { UndoChangesArgs } from '../../../generated/files.js';
import { runChange, type ChangeContext } from '../../../workspace/changes/report.js';
import { NO_FOLDER, type Fence } from '../../../workspace/fence.js';
import { selectSteps, type Selector } from '../../../workspace/history/calls.js';
import { keyOf, type Step } from '../../../workspace/history/journal.js';
import { FORCIBLE, undoSteps, type UndoResult } from '../../../workspace/history/undo.js';
import { Workspace } from '../../../workspace/workspace.js';
import { describeStep, describeUndo, firstLines, OBSTACLES, undoHint, withoutParking } from './wording.js';

const MAX_UNDONE_NAMED = 20;
const MAX_LEFT_NAMED = 100;

/** `isComplete` is false if a change was left. */
export async function undoCalls(
  args: UndoChangesArgs,
  context: ChangeContext,
): Promise<{ report: string; isComplete: boolean }> {
  const { dryRun, overwrite } = args;
  const selector = selectorOf(args, context.caller);
  const folders = await context.host.service(Workspace).folders();
  if (folders.length === 0) throw new ToolError('denied', NO_FOLDER);
  // All the folders are locked, so that the history does not change between reading and undoing it.
  const locked = folders.map((real) => new ResolvedPath(real, real, 'read'));
  const [outcome, warnings] = await runChange(context, locked, { dryRun }, async (change) => {
    const { steps, othersCalls } = await selectSteps(change, selector);
    const result = await undoSteps(change, steps, overwrite);
    return { ...result, othersCalls, fence: change.fence, call: change.history.call };
  });

  const { undone, needless, left, othersCalls, fence, call } = outcome;
  const since = 'since' in selector ? ` since ${formatMoment(selector.since)}` : '';
  const shown = withoutParking(undone);
  const calls = count(new Set(undone.map((step) => step.call)).size, 'call');
  const summary = [
    undone.length > 0
      ? `${dryRun ? 'Would undo' : 'Undid'} ${count(shown.length, 'change')} of ${calls}${since}.${undoHint(call)}${warnings}`
      : left.length > 0
        ? `No change${since} ${dryRun ? 'would be' : 'was'} undone.`
        : `There is nothing left to undo${since}.`,
    ...(undone.length === 0 && since ? [`It is now ${formatMoment(new Date())}.`] : []),
    ...(needless.length > 0 ? [`Already as before: ${count(needless.length, 'change')}.`] : []),
    ...(othersCalls > 0 ? [`Left ${count(othersCalls, 'call')} made by others, which only their ids undo.`] : []),
  ];
  const describe = (step: Step): string => describeUndo(fence, step, dryRun);
  const lines = [
    summary.join(' '),
    ...firstLines(shown, MAX_UNDONE_NAMED, describe),
    ...caveats(outcome, fence, dryRun),
  ];
  return { report: lines.join('\n'), isComplete: left.length === 0 };
}

function selectorOf({ ids, since }: UndoChangesArgs, caller: string): Selector {
  if (ids && since === undefined) return { ids };
  if (!ids && since !== undefined) return { since: parseMoment(since, 'since'), caller };
  throw new ToolError('invalid_arguments', 'Give either "ids" or "since".', 'list_changes shows the ids and times.');
}

function caveats({ left, forced }: UndoResult, fence: Fence, dryRun = false): string[] {
  const lines = [];
  if (forced.length > 0) {
    const effect = dryRun ? 'would replace later work' : 'replaced later work, which undoing this call brings back';
    lines.push(
      `These ${effect}:`,
      ...firstLines(withoutParking(forced), MAX_LEFT_NAMED, (step) => describeUndo(fence, step, dryRun)),
    );
  }
  if (left.length > 0) {
    const reasons = new Map(
      left.map(({ step, why }) => [keyOf(step), typeof why === 'string' ? OBSTACLES[why] : why.message]),
    );
    const steps = withoutParking(left.map(({ step }) => step));
    const lineOf = (step: Step): string => `${describeStep(fence, step)}: ${reasons.get(keyOf(step))}`;
    lines.push(`Left alone, ${count(steps.length, 'change')}:`, ...firstLines(steps, MAX_LEFT_NAMED, lineOf));
  }
  if (left.some(({ why }) => FORCIBLE.has(why)))
    lines.push('If the later work may go, ask again with overwrite. What that replaces is saved.');
  return lines;
}
