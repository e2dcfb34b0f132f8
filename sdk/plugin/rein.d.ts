// The types of a rein plugin, for protocol version 1. A plugin is one file:
//
//   import type { Rein } from "./rein";
//   export default function (rein: Rein) { rein.tool({ ... }); }
//
// It runs on QuickJS, which has the language, a console and timers, and no modules.

type Eventually<T> = T | Promise<T>;
export type JsonSchema = Record<string, unknown>;

export interface Rein {
  /** The `settings` of the plugin's row. */
  readonly settings: Record<string, unknown>;

  // These work only while the default function runs.
  tool<Args>(tool: Tool<Args>): void;
  command(command: Command): void;
  check(check: Check): void;
  provider(provider: Provider): void;
  /** A section of the system prompt. A lower order comes first, and the default is 500. */
  prompt(text: string, order?: number): void;
  /** Declares a type for `Session.append`. The log has it as "plugin/NAME/TYPE". */
  eventType(type: string, schema?: JsonSchema): void;
  /** If this plugin fails, no tool runs. Listening to a `GuardEvent` says the same. */
  guard(): void;
  on<E extends keyof Events>(event: E, listener: Events[E], options?: ListenOptions): void;

  /** Throws, so that the model reads just this reason. */
  deny(reason: string): never;
  /** A variable, or what `rein login` stored. From then on it is kept from the model. */
  credential(name: string): Promise<string | null>;
  /** From this machine, and not the sandbox. It follows no redirect. */
  fetch(url: string, options?: FetchOptions): Promise<FetchResponse>;
}

export interface Session {
  readonly id: string;
  readonly cwd: string;
  /** Runs a command line in the session's sandbox. The output is cut to both of its ends. A cancel ends it. */
  exec(command: string, options?: { timeoutMs?: number }): Promise<{ exitCode: number; output: string }>;
  /** A text file of up to 16 MiB, as far as the sandbox and the rules for `read` show it. */
  readFile(path: string): Promise<string>;
  /** Logs an event of a declared type. The last one for each `key` is kept for `facts`. */
  append(type: string, data: unknown, key?: string): Promise<void>;
  /** By key, also after a resume. */
  facts<T = unknown>(type: string): Promise<Record<string, T>>;
  /** A message for the model. "inject", the default, does not wake an idle agent. */
  send(text: string, delivery?: "inject" | "steer" | "followup"): Promise<void>;
  /** A line for the user. */
  notice(text: string): Promise<void>;
}

export interface Signal {
  readonly aborted: boolean;
}

export interface Tool<Args = object> {
  name: string;
  description: string;
  /** Arguments that do not fit it never reach `run`. */
  parameters?: JsonSchema;
  /** What code mode declares as its value. Without it, a program gets the text. */
  returns?: JsonSchema;
  /** It changes nothing, so it may overlap with others, and run in plan mode. */
  readOnly?: boolean;
  /** The model is told only its name until it looks it up. */
  listed?: boolean;
  /** Two minutes by default. A call that takes longer switches the plugin off. */
  timeoutMs?: number;
  /** The model reads a string as it is, and anything else as JSON. What it throws fails the call. */
  run(args: Args, session: Session, signal: Signal): unknown;
}

export interface Command {
  /** Without the slash. */
  name: string;
  usage?: string;
  description: string;
  /** `text`, or a string, is shown. `prompt` is sent as the user's. */
  run(args: string, session: Session): Eventually<string | { text?: string; prompt?: string } | void>;
}

export interface Check {
  /** The key by which an entry of the row `checks` picks it. */
  name: string;
  /** `session` has a fresh sandbox. */
  run(argument: string, session: Session): Eventually<{ passed: boolean; output?: string }>;
}

export interface Provider {
  /** For --model NAME/MODEL. */
  name: string;
  models?: string[];
  contextWindow?: number;
  /** In US dollars for a million tokens. */
  price?: { input: number; output: number; cacheRead?: number };
  /** A reply that has a call ends as "tool-calls" unless this says otherwise. */
  stream(request: ModelRequest, emit: (chunk: Chunk) => void, signal: Signal): Eventually<Finish | void>;
}

export interface ModelRequest {
  config: ModelChoice;
  system?: string;
  tools?: ToolSchema[];
  messages: { id: string; role: "user" | "assistant"; content: Block[] }[];
  /** Such as "summary". Empty for a step. */
  purpose: string;
}

export type Block =
  | { type: "text" | "reasoning"; text: string }
  | { type: "tool-call"; id: string; name: string; arguments: string }
  | { type: "tool-result"; toolCallId: string; content: { type: "text"; text: string }[]; isError?: boolean };

/** Deltas with the same `index` make up one block. */
export type Chunk =
  | { type: "text-delta" | "reasoning-delta"; index: number; text: string }
  | { type: "tool-call-delta"; index: number; id: string; name?: string; argumentsDelta: string }
  | { type: "usage"; usage: { inputTokens: number; outputTokens: number; cacheReadTokens?: number } };

export interface Finish {
  kind: "stop" | "tool-calls" | "max-tokens" | "error" | "aborted";
  /** The code decides whether it is tried again: see the row `retry`. */
  failure?: { code: string; message: string };
}

export interface ModelChoice {
  provider: string;
  model: string;
  reasoningEffort?: string;
  maxTokens?: number;
}

export interface ToolSchema {
  name: string;
  description: string;
  parameters: JsonSchema;
}

export interface FetchOptions {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  /** Gets a successful body line by line as it arrives, and the response then has none. */
  onLine?: (line: string) => void;
}

export interface FetchResponse {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export interface ListenOptions {
  /** Shell patterns for the tools, or for "session/event" the types, that it is to hear of. */
  only?: string[];
  /** In a waterfall, "first" is outermost. */
  phase?: "first" | "normal" | "last";
}

export interface OfSession {
  session: Session;
  /** Set for a subagent. */
  parentId?: string;
}
export interface OfCall extends OfSession {
  callId: string;
  name: string;
  arguments: Record<string, unknown>;
}
export interface OfStep extends OfSession {
  turn: number;
  step: number;
}
export interface OfFile extends OfSession {
  path: string;
}
export interface OfQuestion extends OfSession {
  question: { right: string; target: string; reason?: string; detail?: string };
}
export interface Decision {
  verdict: "once" | "session" | "project" | "refused" | "unavailable" | "cancelled";
  reason?: string;
}
export interface ToolOutput {
  content: string;
  /** Set if the call failed. */
  errorCode?: string;
}
export interface StepInput {
  /** Leave out `id` to add one. */
  messages: { id?: string; text: string; source?: string }[];
  /** Ends the turn as blocked. */
  rejection?: string;
}

/** Is told, and nothing waits for it. */
type Emit<P> = (payload: P) => unknown;
/** Is awaited. */
type Serial<P, R = void> = (payload: P) => Eventually<R | void>;
/** Returning nothing leaves the answer to the rest. Returning a value without `next` answers for them. */
type Waterfall<P, R> = (payload: P, next: () => Promise<R>) => Eventually<R | void>;

/** What a listener of these throws denies the call or the write. */
export type GuardEvent = "tools/prepare" | "tools/pre-execute" | "tools/guard" | "fs/write-intent" | "fs/edit-intent";

export interface Events {
  /** "assistant/chunk" is heard only if `only` names it, and the plugin's own events and notices never. */
  "session/event": Emit<OfSession & { event: { type: string; seq: number; time: number; data: unknown } }>;
  "session/flush": Serial<OfSession>;
  "agent/created": Emit<OfSession>;
  "agent/status": Emit<OfSession & { status: "idle" | "running" }>;
  "agent/cancelled": Emit<OfSession & { cause: { kind: string; reason?: string } }>;
  "agent/closing": Serial<OfSession>;
  "agent/disposed": Emit<OfSession>;
  "agent/pre-step": Waterfall<OfStep, StepInput>;
  "agent/request": Waterfall<OfStep, ModelChoice>;
  "agent/request-error": Waterfall<OfStep & { failure: { code: string; message: string }; attempts: number }, "retry" | "give-up">;
  /** `session.send(text, "steer")` keeps the turn going. */
  "agent/turn-stopping": Serial<OfStep>;
  "run/ended": Serial<OfSession & { text: string; result: Record<string, unknown> }>;
  "commands/before": Serial<OfSession>;
  "system-prompt/assemble": Waterfall<OfSession, { system: string; tools: ToolSchema[] }>;
  "llm/stream": Waterfall<{ config: ModelChoice; purpose: string }, Finish>;
  /** What it returns takes the place of the arguments. */
  "tools/prepare": Serial<OfCall, Record<string, unknown>>;
  "tools/pre-execute": Waterfall<OfCall, true>;
  "tools/guard": Serial<OfCall>;
  "tools/execute": Waterfall<OfCall, ToolOutput>;
  "tools/post-execute": Waterfall<OfCall, ToolOutput>;
  "tools/result": Emit<OfCall & { output: ToolOutput }>;
  "tools/groups": Emit<{ count: number }>;
  "tools/output": Emit<{ text: string }>;
  "approval/deputy": Waterfall<OfQuestion, Decision>;
  "approval/request": Waterfall<OfQuestion, Decision>;
  "approval/waiting": Emit<OfQuestion>;
  "fs/write-intent": Waterfall<OfFile, { absent?: boolean; version?: string }>;
  "fs/edit-intent": Waterfall<OfFile, { absent?: boolean; version?: string }>;
  "fs/observed": Emit<OfFile>;
  "fs/unasked-read": Emit<OfFile>;
  "tools/search-results": Emit<OfCall & { files: string[] }>;
  "system-prompt/surroundings": Emit<OfSession & { lines: string[] }>;
  "view/standing-rules": Emit<OfSession & { keys: string[] }>;
  "view/recalled-rules": Emit<OfSession & { keys: string[] }>;
  "sandbox/protected-paths": Emit<OfSession & { paths: string[] }>;
  "sandbox/keeps-services": Emit<{ keeps: boolean }>;
  "credentials/private-paths": Emit<{ paths: string[] }>;
  "subprocess/environment": Emit<{ names: string[] }>;
  "llm/check": Emit<{ config: ModelChoice }>;
  "llm/preparing": Emit<{ activity: string; done: number; total: number }>;
  "limits/time": Emit<{ milliseconds: number }>;
  "limits/allowance": Emit<OfSession & { tokens: number }>;
  "compaction/starting": Serial<OfSession & { askedFor: boolean; focus: string }>;
  "compaction/done": Serial<OfSession & { askedFor: boolean; focus: string; summary: string | null }>;
  "permissions/rule-query": Emit<OfCall & { rule: string }>;
  "sandbox/connected": Emit<OfSession>;
  "replay/playback": Emit<OfSession>;
  "plugin/unloading": Serial<object>;
  "plugin/unloaded": Emit<object>;
}
