// The globals of a workflow.
import { call, notify } from "./rpc";
import { show } from "./show";

const MOST_ITEMS = 4096;

type Stage = (previous: unknown, item: unknown, index: number) => unknown;

/** A mistake in the script, which is not to pass for a step that failed. */
class Misuse extends TypeError {}

function listOf<T>(items: T[], name: string): T[] {
  if (!Array.isArray(items) || items.length > MOST_ITEMS) throw new Misuse(`${name} takes an array of at most ${MOST_ITEMS} items.`);
  return items;
}

function functions<T>(items: T[], name: string): T[] {
  if (listOf(items, name).some((each) => typeof each !== "function")) throw new Misuse(`${name} takes functions, such as () => agent("...").`);
  return items;
}

export function workflowGlobals(args: unknown, explain: (thrown: unknown) => string): object {
  async function orNull(step: () => unknown): Promise<unknown> {
    try {
      return (await step()) ?? null;
    } catch (thrown) {
      if (thrown instanceof Misuse) throw thrown;
      notify("log", { text: `A step gave null, since it threw ${explain(thrown)}` });
      return null;
    }
  }

  async function advance(stages: Stage[], item: unknown, index: number): Promise<unknown> {
    let value = item;
    for (const stage of stages) value = await stage(value, item, index);
    return value;
  }

  return {
    args,
    agent: (prompt: unknown, options: object = {}) => call("agent", { ...options, prompt }, new Misuse()),
    parallel: (steps: (() => unknown)[]) => Promise.all(functions(steps, "parallel").map(orNull)),
    pipeline(items: unknown[], ...stages: Stage[]) {
      functions(stages, "pipeline");
      return Promise.all(listOf(items, "pipeline").map((item, index) => orNull(() => advance(stages, item, index))));
    },
    phase: (title: unknown) => notify("phase", { text: show(title) }),
    log: (text: unknown) => notify("progress", { text: show(text) }),
  };
}
