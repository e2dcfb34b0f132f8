import { resolve } from "node:path";
import { Connection, type Launch, type Notice, ReinError } from "./connection.js";
import * as types from "./types.js";

export { type Launch, type Notice, ReinError };
export type * from "./types.js";

export interface Tool extends types.Tool {
  /** It runs in this process. The model reads a string as it is, and anything else as JSON. */
  run(args: never, signal: AbortSignal): unknown;
}

/** The data of an approval/asked event. */
export interface Question {
  id: string;
  right: string;
  target: string;
  reason?: string;
  detail?: string;
  options?: string[];
}

type Answer = boolean | Omit<types.Decision, "id">;

export interface SessionOptions extends types.Options {
  cwd?: string;
  tools?: Tool[];
  /** True allows it once. Without this, each question is a denial. */
  onApproval?(question: Question): Answer | Promise<Answer>;
  /** Each event of the session, from its opening on. */
  onEvent?(event: types.Event): void;
  outputSchema?: object;
  /** False lets jobs and subagents outlast a turn. */
  headless?: boolean;
}

export class Session {
  #closing?: Promise<void>;

  constructor(private api: Connection, readonly id: string, readonly notes: string[]) {}

  async run(task: string): Promise<types.RunResult> {
    await this.api.call("session/prompt", { sessionId: this.id, text: task });
    return this.wait();
  }

  /** The same in rounds, until the objective is met. */
  async goal(objective: string, kind: "goal" | "ralph" = "goal"): Promise<types.RunResult> {
    await this.api.call("goal/start", { sessionId: this.id, objective, kind });
    return this.wait();
  }

  async steer(text: string): Promise<void> {
    await this.api.call("session/prompt", { sessionId: this.id, text, delivery: "steer" });
  }

  wait(): Promise<types.RunResult> {
    return this.api.call("session/wait", { sessionId: this.id });
  }

  async cancel(): Promise<void> {
    await this.api.call("session/cancel", { sessionId: this.id });
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    try {
      await this.api.call("session/close", { sessionId: this.id });
    } catch (error) {
      if (!(error instanceof ReinError && ["UNKNOWN_SESSION", "CLOSED"].includes(error.code))) throw error;
    }
  }
}

/** One process of rein, which can hold many sessions. */
export class Rein {
  /** Each method of the protocol, and its notifications. */
  readonly api: Connection;
  #tools = new Map<string, Tool[]>();
  #ready: Promise<unknown>;

  constructor(launch: Launch = {}) {
    this.api = new Connection(launch, async ({ sessionId, name, arguments: args }, signal) => {
      const tool = this.#tools.get(sessionId)?.find((each) => each.name === name);
      const value = await tool?.run(args as never, signal);
      return { content: typeof value === "string" ? value : JSON.stringify(value), value };
    });
    this.#ready = this.api.call("initialize", { protocolVersion: types.PROTOCOL_VERSION });
    this.#ready.catch(() => undefined);
  }

  session(options: SessionOptions = {}): Promise<Session> {
    return this.#open({ ...options, cwd: options.cwd ?? "." }, (params) => this.api.call("session/create", params));
  }

  resume(sessionId: string, options: SessionOptions = {}): Promise<Session> {
    return this.#open(options, (params) => this.api.call("session/resume", { ...params, sessionId }));
  }

  fork(sessionId: string, options: SessionOptions = {}, turns?: number): Promise<Session> {
    return this.#open(options, (params) => this.api.call("session/resume", { ...params, sessionId, fork: true, turns }));
  }

  close(): Promise<void> {
    return this.api.close();
  }

  async #open(given: SessionOptions, open: (params: types.SessionCreateParams) => Promise<types.SessionInfo>): Promise<Session> {
    const { cwd, tools = [], onApproval, onEvent, outputSchema, headless = true, ...options } = given;
    await this.#ready;
    const { sessionId, nextSeq, notes } = await open({ cwd: cwd && resolve(cwd), options, interactive: !!onApproval, outputSchema, headless });
    const session = new Session(this.api, sessionId, notes ?? []);
    try {
      this.#tools.set(sessionId, tools);
      if (tools.length > 0) await this.api.call("tools/add", { sessionId, tools });
      if (onApproval || onEvent) await this.#follow(sessionId, nextSeq, given);
    } catch (error) {
      await session.close();
      throw error;
    }
    return session;
  }

  async #follow(sessionId: string, from: number, { onApproval, onEvent }: SessionOptions): Promise<void> {
    const decide = async (question: Question): Promise<void> => {
      const answer = (given: Omit<types.Decision, "id">) => this.api.call("approval/answer", { sessionId, decision: { ...given, id: question.id } });
      try {
        const said = await onApproval?.(question);
        await answer(typeof said === "object" ? said : { verdict: said === true ? "once" : "refused" });
      } catch (error) {
        // By now the question may have been withdrawn.
        await answer({ verdict: "refused", reason: `onApproval failed: ${String(error)}` }).catch(() => undefined);
      }
    };
    // Its first notifications can be read together with the reply that names it.
    let subscription: number | undefined;
    const listener = (notice: Notice): void => {
      if (!("sessionId" in notice.params) || notice.params.sessionId !== sessionId) return;
      if (notice.params.subscription !== (subscription ??= notice.params.subscription)) return;
      if (notice.method === "session.closed") this.api.listeners.delete(listener);
      if (notice.method !== "session.event") return;
      const { event } = notice.params;
      if (event.type === "approval/asked" && onApproval) void decide(event.data as unknown as Question);
      // What it throws must not lose the messages that were read with this one.
      if (onEvent) process.nextTick(onEvent, event);
    };
    this.api.listeners.add(listener);
    await this.api.call("session/subscribe", { sessionId, from, chunks: !!onEvent, subagents: false });
  }
}

/** One task, in a process and a session of its own. */
export async function run(task: string, options: SessionOptions = {}): Promise<types.RunResult> {
  const rein = new Rein();
  try {
    return await (await rein.session(options)).run(task);
  } finally {
    await rein.close();
  }
}
