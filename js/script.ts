// Runs one program that a model wrote: that of run_code, or a workflow.
import { explain } from "./errors";
import { hasTimeouts, runTimers } from "./globals";
import { host } from "./host";
import { call, hasOpenCalls, serve } from "./rpc";
import { show } from "./show";
import { workflowGlobals } from "./workflow";

interface Script {
  code: string;
  /** For run_code. Any other name can be called too. */
  tools?: string[];
  /** For a workflow. */
  args?: unknown;
}

class ToolCallError extends Error {
  override name = "ToolCallError";
  toolName = "";
}

function toolsObject(names: string[]): object {
  const caller = (name: string) => (args: unknown = {}) =>
    call("tool", { name, arguments: args }, Object.assign(new ToolCallError(), { toolName: name }));
  return new Proxy(Object.fromEntries(names.map((name) => [name, caller(name)])), {
    get: (known, name) => (typeof name !== "string" || name === "then" || name === "toJSON" ? undefined : (known[name] ?? caller(name))),
  });
}

let source = "";
const uncaught = new Map<unknown, unknown>();
/** Is told each time that no job and no call is left, and whether a timer is. */
let onRest: (hasTimers: boolean) => void = () => undefined;

function worded(thrown: unknown): string {
  return explain(thrown, source);
}

/** Without a Markdown fence, or the `export` of a workflow's `meta`, on the same lines. */
function unwrapped(code: string): string {
  return code.replace(/^(\s*)```\w*(\r?\n[^]*)```\s*$/, "$1$2").replace(/^(\s*)export (?=const )/, "$1");
}

function run({ code, tools, args }: Script): Promise<string | undefined> {
  source = code;
  Object.assign(globalThis, tools ? { tools: toolsObject(tools), ToolCallError } : workflowGlobals(args, worded));
  // On the first line, so that every line keeps its number.
  const body = host.evaluate(host.strip(`(async function () {${unwrapped(code)}\n})`, false)) as () => Promise<unknown>;
  return new Promise((resolve, reject) => {
    let returned: { value: unknown } | undefined;
    // Calls that it did not await are let finish, and one that fails unheard fails the program.
    onRest = (hasTimers) => {
      // One that returns nothing may have left its work to a `main()` that sleeps.
      if (returned ? returned.value === undefined && uncaught.size === 0 && hasTimeouts() : hasTimers) return;
      onRest = () => undefined;
      if (uncaught.size > 0) reject([...uncaught.values()][0]);
      else if (!returned) reject(new Error("It awaits a promise that nothing can settle."));
      else resolve(Promise.resolve(returned.value).then((value) => (value === undefined ? value : show(value))));
    };
    body().then((value) => (returned = { value }), reject);
  });
}

host.listen({
  receive: serve({ run }, worded),
  idle() {
    const wait = runTimers();
    if (!hasOpenCalls() && wait !== 0) onRest(wait > 0);
    return wait;
  },
  rejected(promise, reason, isHandled) {
    if (isHandled) uncaught.delete(promise);
    else uncaught.set(promise, reason);
  },
});
