import path from 'node:path';
import type { Entries } from '../../core/entries.js';
import { ToolError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { quote } from '../../core/text.js';
import { Variables } from '../../core/variables.js';
import { decodeText } from '../../formats/text/decode.js';
import type { Diagnostic } from '../bindings/binding.js';
import { locate, type FileDiagnostic } from '../diagnostics.js';
import type { Checked, Draft } from './definition.js';
import { Inputs } from './dependencies.js';
import { inlineSchema } from './inline-schema.js';
import { argumentMistakes, nameMistakes } from './lint.js';
import { maskingOf, maskMistakes, usedVariables } from './masking.js';
import { metaMistakes } from './meta-schema.js';
import { parseFile } from './parse.js';
import { draftPrompt } from './prompt.js';
import { namedCode, type FoundPrograms } from './referenced-code.js';
import { draftResource } from './resource.js';
import type { FileKind, SchemaFilePath } from './scan.js';
import { draftTool } from './tool.js';

const MAX_FILE_BYTES = 1024 * 1024;
/** Examining a file may take a process. */
export const EXAMINED_AT_ONCE = 4;

const DRAFTS: Record<FileKind, (file: Checked<never>) => Draft> = {
  tool: draftTool,
  prompt: draftPrompt,
  resource: draftResource,
};

/** One version of one of the user's files. */
export class LoadedFile {
  readonly place: SchemaFilePath;
  readonly inputs = new Inputs();
  /** The file and the code that it names, whether or not it loaded. */
  readonly guarded: string[];
  readonly problems: FileDiagnostic[];
  #text = '';
  #draft: Draft | undefined;
  #unmasked = (): string[] => [];

  constructor(place: SchemaFilePath, host: Host, programs: FoundPrograms = new Map()) {
    this.place = place;
    this.guarded = [place.file];
    try {
      this.problems = this.#load(host, programs);
    } catch (error) {
      const fix = 'Save it as an ordinary file of JSON, in UTF-8.';
      this.problems = [{ file: place.file, message: `It cannot be read. ${(error as Error).message}`, fix }];
    }
  }

  get text(): string {
    return this.#text;
  }

  /** Undefined if the file is broken. */
  get entries(): Partial<Entries> | undefined {
    return this.problems.every(({ warning }) => warning) ? this.#draft?.entries : undefined;
  }

  /** The variables that it uses whose values its results may show. */
  get unmasked(): string[] {
    return this.entries ? this.#unmasked() : [];
  }

  /** Adds the problems that take time to find. It loads a handler, whose process stays until `retire`. */
  async examine(): Promise<void> {
    if (!this.entries) return;
    try {
      this.problems.push(...locate((await this.#draft?.bound?.examine()) ?? [], this.place.file, this.#text));
    } catch (error) {
      // Without a variable, which has been reported, there is no more to find.
      if (!(error instanceof ToolError && error.code === 'unavailable')) throw error;
    }
  }

  get wasCalled(): boolean {
    return this.#draft?.bound?.wasCalled ?? false;
  }

  retire(): void {
    this.#draft?.bound?.retire();
  }

  #load(host: Host, programs: FoundPrograms): FileDiagnostic[] {
    const { file, kind, name } = this.place;
    const { inputs } = this;
    const text = (this.#text = decodeText(inputs.read(file, MAX_FILE_BYTES), path.basename(file)));
    const { value, problem } = parseFile(file, text);
    const written = isObject(value) ? value : {};
    const { $schema, [`x-${kind}`]: keys, ...root } = written;

    const folder = path.dirname(file);
    const section = isObject(keys) ? keys : {};
    const variables = new Variables(host.env, maskingOf(section));
    this.#unmasked = () => usedVariables(section).filter((name) => !variables.isMasked(name));
    const { paths, sources } = namedCode(section, {
      folder,
      variables,
      env: host.env,
      inputs,
      programs,
    });
    this.guarded.push(...paths);
    if (problem) return [problem];
    if (keys === undefined) return [strayFile(this.place, written)];

    const { schema, mistakes: inSchema } = inlineSchema(root, written, []);
    const mistakes: Diagnostic[] = [...nameMistakes(name), ...metaMistakes(kind, written), ...inSchema];
    if (mistakes.every(({ warning }) => warning)) {
      this.#draft = DRAFTS[kind]({
        name,
        folder,
        schema,
        keys: keys as never,
        variables,
        sources,
        host,
        written,
        inputs,
      });
      mistakes.push(...argumentMistakes(schema), ...maskMistakes(`x-${kind}`, section), ...this.#draft.mistakes);
    }
    return locate(mistakes, file, text);
  }
}

function strayFile({ file, kind }: SchemaFilePath, written: JsonObject): FileDiagnostic {
  const actual = ['prompt', 'resource'].find((other) => `x-${other}` in written);
  const fix = actual
    ? `A ${actual} belongs in the subfolder ${actual}s.`
    : `Add it. If this is data and not a ${kind}, keep it in a subfolder.`;
  return { file, line: 1, message: `There is no ${quote(`x-${kind}`)}.`, fix };
}
