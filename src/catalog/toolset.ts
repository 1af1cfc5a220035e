import type { Host } from '../core/host.js';
import type { CallContext, Implementation } from '../core/operation.js';
import type { Output } from '../core/result.js';
import type { Validator } from '../core/schema.js';

export type Handler<Args, Context, Result> = (args: Args, context: Context) => Result | Promise<Result>;

/** A toolset's code, once loaded. The build generates one from each folder of `schemas/tools/`. */
export type Toolset = (host: Host) => Record<string, Implementation<Output>>;

export function bindToolset<Services extends object>(
  createServices: (host: Host) => Services,
  tools: Record<string, [Validator, Handler<never, CallContext & Services, Output>]>,
): Toolset {
  return (host) => {
    const services = createServices(host);
    const implementations = Object.entries(tools).map(
      ([name, [validate, handle]]): [string, Implementation<Output>] => [
        name,
        { validate, run: (args, context) => handle(args as never, Object.assign(context, services)) },
      ],
    );
    return Object.fromEntries(implementations);
  };
}
