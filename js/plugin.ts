// Loads a plugin that is one TypeScript or JavaScript file, and speaks the protocol for it.
import type * as Api from "../sdk/plugin/rein";
import { explain } from "./errors";
import { runTimers } from "./globals";
import { host } from "./host";
import { call, notify, serve } from "./rpc";
import { show } from "./show";

const PROTOCOL_VERSION = 1;

type Listener = (payload: object, next: () => Promise<unknown>) => unknown;
interface Addressed {
  sessionId: string;
  cwd: string;
  /** Names a sandbox other than the session's. */
  sandbox?: string;
}
type Turn = { action: "around" } | { action: "return"; value: unknown } | { action: "next" };

const tools = new Map<string, Api.Tool<unknown>>();
const commands = new Map<string, Api.Command>();
const checks = new Map<string, Api.Check>();
const providers = new Map<string, Api.Provider>();
const listeners: (Api.ListenOptions & { event: string; listener: Listener })[] = [];
const prompt: object[] = [];
const events: object[] = [];
let isGuard = false;
let isLoaded = false;
let source = "";

/** By request: what to do when rein gives up on it. */
const cancellations = new Map<number, () => void>();
/** By token: listeners that await `next`, and what gives their last word. */
const suspended = new Map<number, (outcome: { value?: unknown; error?: string }) => Promise<Turn>>();
const lineTakers = new Map<number, (line: string) => void>();
let lastStream = 0;

class Denial extends Error {}

function worded(thrown: unknown): string {
  return thrown instanceof Denial ? thrown.message : explain(thrown, source);
}

function session({ sessionId, cwd, sandbox }: Addressed): Api.Session {
  const ask = <T>(method: string, params: object) => call<T>(method, { ...params, sessionId, sandbox });
  return {
    id: sessionId,
    cwd,
    exec: (command, options) => ask("process/run", { ...options, command }),
    readFile: (path) => ask("fs/read", { path }),
    append: (type, data, key) => ask("session/append", { type, data, key }),
    facts: (type) => ask("session/facts", { type }),
    send: (text, delivery) => ask("session/send", { text, delivery }),
    notice: (text) => ask("session/notice", { text }),
  };
}

/** Runs `work` with a signal that says when rein has given up on the request `id`. */
async function cancellable<T>(id: number | undefined, work: (signal: Api.Signal) => T): Promise<Awaited<T>> {
  const signal = { aborted: false };
  cancellations.set(id ?? 0, () => (signal.aborted = true));
  try {
    return await work(signal);
  } finally {
    cancellations.delete(id ?? 0);
  }
}

function whileLoading<A extends unknown[]>(register: (...args: A) => unknown) {
  return (...args: A): void => {
    if (isLoaded) throw new Error("A plugin can add things only while its default function runs.");
    register(...args);
  };
}

function adder<T extends { name: string }>(all: Map<string, T>, method: keyof T & string) {
  return whileLoading((each: T) => {
    if (typeof each[method] !== "function") throw new TypeError(`"${each.name}" needs the function "${method}".`);
    if (all.has(each.name)) throw new Error(`"${each.name}" is added twice.`);
    all.set(each.name, each);
  });
}

function api(settings: Record<string, unknown>): Api.Rein {
  return {
    settings,
    tool: adder(tools, "run"),
    command: adder(commands, "run"),
    check: adder(checks, "run"),
    provider: adder(providers, "stream"),
    prompt: whileLoading((text, order) => prompt.push({ text, order })),
    eventType: whileLoading((type, schema) => events.push({ type, schema })),
    guard: whileLoading(() => (isGuard = true)),
    on: whileLoading((event: string, listener: unknown, options?: Api.ListenOptions) =>
      listeners.push({ ...options, event, listener: listener as Listener }),
    ),
    deny(reason) {
      throw new Denial(reason);
    },
    credential: (name) => call("credentials/get", { name }),
    async fetch(url, { onLine, ...options } = {}) {
      const stream = onLine && ++lastStream;
      if (stream) lineTakers.set(stream, onLine);
      try {
        return await call("http/fetch", { ...options, url, stream });
      } finally {
        lineTakers.delete(stream ?? 0);
      }
    },
  };
}

function require(name: string): never {
  throw new Error(`A plugin in one file cannot import "${name}". Bundle it into the file, or run it on Node.js from a plugin.yml.`);
}

async function initialize(params: { source: string; compiled?: string; settings: Record<string, unknown> }) {
  source = params.source;
  const compiled = params.compiled ?? host.strip(source, true);
  const module: { exports: { default?: unknown } } = { exports: {} };
  const load = host.evaluate(`(async function (module, exports, require) {${compiled}\n})`) as (...args: unknown[]) => unknown;
  await load(module, module.exports, require);
  const apply = module.exports.default ?? module.exports;
  if (typeof apply !== "function") throw new Error("It needs: export default function (rein) { ... }");
  await (apply as (rein: Api.Rein) => unknown)(api(params.settings));
  isLoaded = true;
  // Functions are left out when this becomes JSON.
  return {
    protocolVersion: PROTOCOL_VERSION,
    compiled: params.compiled === undefined ? compiled : undefined,
    guard: isGuard,
    tools: [...tools.values()],
    commands: [...commands.values()],
    checks: [...checks.values()],
    providers: [...providers.values()],
    listeners,
    prompt,
    events,
  };
}

/** Answers as soon as the listener ends or calls `next`, and then again to "event/resume". */
function hear({ listener, token, payload }: { listener: number; token?: number; payload: Addressed }): Promise<Turn> {
  return new Promise((first, fail) => {
    let rest: Promise<unknown> | undefined;
    let restValue: unknown;
    const next = () =>
      (rest ??= new Promise((resolve, reject) => {
        if (token === undefined) throw new Error("Only the listener of a waterfall has a next.");
        suspended.set(token, ({ value, error }) => {
          restValue = value;
          if (error === undefined) resolve(value);
          else reject(new Denial(error));
          return ended;
        });
        first({ action: "around" });
      }));
    const given = payload.sessionId ? { ...payload, session: session(payload) } : payload;
    const ended = (async (): Promise<Turn> => {
      await undefined;
      const value = (await listeners[listener]?.listener(given, next)) ?? restValue;
      return value === undefined ? { action: "next" } : { action: "return", value };
    })();
    ended.then(first, fail);
  });
}

function toolResult(value: unknown): object {
  const content = show(value ?? "");
  if (value instanceof Error || value instanceof RegExp || typeof value === "bigint") return { content };
  return { content, value: typeof value === "object" && value !== null ? (JSON.parse(content) as unknown) : value };
}

const handlers = {
  initialize,
  "tool/run": (params: Addressed & { name: string; arguments: object }, id?: number) =>
    cancellable(id, async (signal) => toolResult(await tools.get(params.name)?.run(params.arguments, session(params), signal))),
  async "command/run"(params: Addressed & { name: string; arguments: string }) {
    const output = await commands.get(params.name)?.run(params.arguments, session(params));
    return typeof output === "string" ? { text: output } : output;
  },
  "check/run": (params: Addressed & { name: string; argument: string }) => checks.get(params.name)?.run(params.argument, session(params)),
  "model/stream": (params: { name: string; stream: number; request: Api.ModelRequest }, id?: number) =>
    cancellable(id, (signal) =>
      providers.get(params.name)?.stream(params.request, (chunk) => notify("model/chunk", { stream: params.stream, chunk }), signal),
    ),
  event: hear,
  "event/resume"({ token, ...outcome }: { token: number }) {
    const resume = suspended.get(token);
    suspended.delete(token);
    return resume?.(outcome);
  },
  "http/lines"({ stream, lines }: { stream: number; lines: string[] }) {
    for (const line of lines) void Promise.resolve(line).then(lineTakers.get(stream));
  },
  "$/cancel_request": ({ requestId }: { requestId: number }) => cancellations.get(requestId)?.(),
};

const uncaught = new Map<unknown, unknown>();

host.listen({
  receive: serve(handlers, worded),
  idle() {
    for (const reason of uncaught.values()) notify("log", { text: worded(reason) });
    uncaught.clear();
    return runTimers();
  },
  rejected(promise, reason, isHandled) {
    if (isHandled) uncaught.delete(promise);
    else uncaught.set(promise, reason);
  },
});
