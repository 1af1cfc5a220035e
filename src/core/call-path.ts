import { Semaphore } from './concurrency.js';
import { RunningContext } from './context.js';
import { withDeadline } from './deadline.js';
import { stackOf, ToolError } from './errors.js';
import type { JsonObject } from './json.js';
import { limits } from './limits.js';
import type { Log } from './log.js';
import type { Caller, Operation, Tool } from './operation.js';
import { resolvePaths, type PathResolver } from './paths.js';
import { RateLimit } from './rate-limit.js';
import type { Redact } from './redact.js';
import { withoutClientArgument } from './repair.js';
import { boundResult, boundText, redactResult, toResult, type ToolResult } from './result.js';
import { validArguments } from './validation.js';

export interface CallPathOptions {
  paths: PathResolver;
  log: Log;
  maxResultBytes: number;
  /** Tells why Pegboard's own code cannot be expected to load, if there is such a reason. */
  staleInstall?: () => ToolError | undefined;
}

/** The steps that every call takes once the catalog has looked it up and found it allowed. */
export class CallPath {
  readonly #options: CallPathOptions;
  readonly #turns = new Semaphore(limits.runningCalls);
  readonly #rateLimits = new WeakMap<object, RateLimit>();

  constructor(options: CallPathOptions) {
    this.#options = options;
  }

  /** Never rejects: a failure is a result with `isError`. */
  async callTool(tool: Tool, args: JsonObject, caller: Caller): Promise<ToolResult> {
    const { maxResultBytes } = this.#options;
    try {
      return await this.perform(tool, args, caller, (output, redact) => {
        const result = toResult(output, tool.outputSchema !== undefined);
        return boundResult(redact ? redactResult(result, redact) : result, maxResultBytes);
      });
    } catch (error) {
      const text = boundText((error as ToolError).explanation, maxResultBytes);
      return { content: [{ type: 'text', text }], isError: true };
    }
  }

  /** Rejects only with a `ToolError` that is fit to show. `finish` redacts and bounds the operation's output. */
  async perform<Output, Result>(
    operation: Operation<Output>,
    received: JsonObject,
    caller: Caller,
    finish: (output: Output, redact?: Redact) => Result,
  ): Promise<Result> {
    const { name, schema, effect = 'read' } = operation;
    const { paths, log, maxResultBytes: maxBytes } = this.#options;
    const started = performance.now();
    let outcome = 'ok';
    let redact: Redact | undefined;
    try {
      const sent = withoutClientArgument(received, schema);
      const output = await this.#turns.run(() =>
        withDeadline(operation, caller.signal, async (signal) => {
          const implementation = await operation.load();
          redact = implementation.redact;
          const args = validArguments(sent, schema, implementation.validate, effect === 'read');
          const resolved = await resolvePaths(args, schema, paths);
          // Loading, or waiting for the client's roots, may have outlasted the call.
          if (outcome !== 'ok') signal().throwIfAborted();
          this.#rateLimitOf(operation)?.enforce(name);
          return implementation.run(resolved, new RunningContext({ name, sent, caller, maxBytes, signal, redact }));
        }),
      );
      return finish(output, redact);
    } catch (error) {
      const failure = this.#explain(name, error, redact);
      outcome = failure.code;
      throw failure;
    } finally {
      log.info(`${name} ${outcome} ${(performance.now() - started).toFixed(1)} ms`);
    }
  }

  #rateLimitOf({ rateLimit }: Operation<unknown>): RateLimit | undefined {
    if (rateLimit && !this.#rateLimits.has(rateLimit)) this.#rateLimits.set(rateLimit, new RateLimit(rateLimit));
    return rateLimit && this.#rateLimits.get(rateLimit);
  }

  #explain(name: string, error: unknown, redact: Redact = (text) => text): ToolError {
    if (error instanceof ToolError) return new ToolError(error.code, redact(error.explanation));
    const stale = this.#options.staleInstall?.();
    if (stale) return new ToolError(stale.code, stale.explanation);
    this.#options.log.warn(redact(`${name} hit a bug: ${stackOf(error)}`));
    return new ToolError('failed', `${name} failed because of a bug in Pegboard.`, "The server's log has the details.");
  }
}
