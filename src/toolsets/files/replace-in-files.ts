import { Pacer } from '../../core/concurrency.js';
import { ToolError } from '../../core/errors.js';
import type { CallContext } from '../../core/operation.js';
import { count } from '../../core/text.js';
import { encodingOf } from '../../formats/text/decode.js';
import type { ReplaceInFilesArgs } from '../../generated/files.js';
import { runChange } from '../../workspace/changes/report.js';
import { allOrNothing } from '../../workspace/history/undo.js';
import { forEachConcurrently } from '../../workspace/tree.js';
import { Workspace } from '../../workspace/workspace.js';
import { firstLines, undoHint } from './history/wording.js';
import { displayPath } from './listing/output.js';
import { Plan, type PlannedFile } from './replacing/plan.js';
import { replacerFor } from './replacing/replacer.js';
import { ReplaceScope } from './replacing/scope.js';
import type { FoundDocument } from './search/search-target.js';

const MAX_FILES_NAMED = 20;
const MAX_SAMPLES = 3;
const OFFICE_FORMATS = ['DOCX', 'PPTX', 'XLSX'];

export default async function replaceInFiles(args: ReplaceInFilesArgs, context: CallContext): Promise<string> {
  const { path, dryRun, encoding } = args;
  if (encoding) encodingOf(new Uint8Array(), encoding);
  const replacer = replacerFor(args, context);
  const [{ scope, plan, call }, warnings] = await runChange(context, [path], { dryRun }, async (change) => {
    const scope = new ReplaceScope(context.host.service(Workspace), change.fence, args);
    const plan = new Plan(change, scope, replacer, encoding);
    const pacer = new Pacer(change.signal);
    const keys = await scope.files(pacer);
    let read = 0;
    await allOrNothing(change, async () => {
      // Several at once, so that the file system commits their flushes together.
      await forEachConcurrently(keys, async (key) => {
        await plan.add(key);
        context.progress(++read, keys.length + 1);
        if (pacer.isDue) await pacer.pause();
      });
      for (const { commit } of plan.files.sort((a, b) => (a.key < b.key ? -1 : 1))) {
        await commit();
        if (pacer.isDue) await pacer.pause();
      }
    });
    return { scope, plan, call: change.history.call };
  });

  const { files, searched, documents } = plan;
  const total = count(
    files.reduce((sum, { replacements }) => sum + replacements, 0),
    'replacement',
  );
  const summary =
    files.length > 0
      ? `${dryRun ? 'Would make' : 'Made'} ${total} in ${count(files.length, 'file')}, of ${count(searched, 'text file')} searched.`
      : `Nothing to replace in ${count(searched, 'text file')}.`;
  const lineOf = (file: PlannedFile, index: number): string => {
    const [before, after] = file.sample;
    const sample = index < MAX_SAMPLES ? `\n    -${before}\n    +${after}` : '';
    return `${displayPath(scope.shownPath(file.key))}: ${file.replacements}${sample}`;
  };
  const notes = [...scope.notes(), ...(await officeNotes(documents, scope, args, context))];
  return [
    summary + undoHint(call) + warnings,
    ...firstLines(files, MAX_FILES_NAMED, lineOf),
    ...(notes.length > 0 ? [`[${notes.join(' ')}]`] : []),
  ].join('\n');
}

/** Names the Office files that still hold the text, lest the caller take the job for done. */
async function officeNotes(
  documents: FoundDocument[],
  scope: ReplaceScope,
  { oldText: pattern, regex }: ReplaceInFilesArgs,
  { host, signal }: CallContext,
): Promise<string[]> {
  if (documents.length === 0) return [];
  const office = documents.filter(({ format }) => typeof format !== 'string' && OFFICE_FORMATS.includes(format.name));
  const [{ searchDocuments }, { Unsearched }] = await Promise.all([
    import('./search/documents/matching-documents.js'),
    import('./search/unsearched.js'),
  ]);
  const search = {
    ...{ host, signal, scope, documents: true, unsearched: new Unsearched(), startedAt: performance.now() },
    query: { pattern, literal: !regex },
    progress() {},
  };
  const matching: string[] = [];
  let searched = 0;
  const window = { after: { key: '', number: 0 }, limit: 0, contextLines: 0 };
  await searchDocuments(search, office, window, ({ key, lines, summary }) => {
    if (!summary.failure) searched++;
    if (lines > 0) matching.push(JSON.stringify(scope.shownPath(key)));
  }).catch((error: unknown) => {
    // The search takes no line breaks or look-arounds, and the text files have been changed by now.
    if (!(error instanceof ToolError)) throw error;
  });
  const named = matching.sort().slice(0, MAX_FILES_NAMED).join(', ') + (matching.length > MAX_FILES_NAMED ? ', …' : '');
  const remedy = 'edit_file, or edit_spreadsheet for a workbook';
  return [
    ...(matching.length > 0
      ? [`The text is also in ${count(matching.length, 'Office file')}, for which use ${remedy}: ${named}.`]
      : []),
    ...(searched < documents.length
      ? [
          `${count(documents.length - searched, 'document')} may hold the text too: search_content finds out. Office files need ${remedy}.`,
        ]
      : []),
  ];
}
