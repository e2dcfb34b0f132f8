// JSON-RPC with one process of `rein sdk`.
import { spawn } from "node:child_process";
import type { Methods, Notifications, ToolCallParams, ToolCallResult } from "./types.js";

const LONGEST_MESSAGE = 64 << 20;

export interface Launch {
  /** By default $REIN_EXECUTABLE, or else rein on PATH. */
  executable?: string;
  /** Flags for all sessions. */
  args?: string[];
  /** Added to this process's. */
  env?: Record<string, string>;
}

export type Notice = { [M in keyof Notifications]: { method: M; params: Notifications[M]["params"] } }[keyof Notifications];

interface Message {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string; data?: { code?: string } };
}

/** A request that failed. `code` is rein's own, such as SESSION_IN_USE. */
export class ReinError extends Error {
  constructor(message: string, readonly code = "") {
    super(message);
  }
}

export class Connection {
  readonly listeners = new Set<(notice: Notice) => void>();
  readonly exited: Promise<void>;
  #child;
  #waiting = new Map<number, (reply: Message) => void>();
  #answering = new Map<number, AbortController>();
  #lastId = 0;
  #gone?: ReinError;

  constructor(launch: Launch, private runTool: (call: ToolCallParams, signal: AbortSignal) => Promise<ToolCallResult>) {
    const executable = launch.executable ?? process.env.REIN_EXECUTABLE ?? "rein";
    this.#child = spawn(executable, ["sdk", ...(launch.args ?? [])], { stdio: ["pipe", "pipe", "inherit"], env: { ...process.env, ...launch.env } });
    this.#child.stdin.on("error", () => undefined);
    // readline would also break lines at U+2028, which JSON leaves as it is.
    let unread = "";
    this.#child.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = unread + lines[0];
      unread = lines.pop() ?? "";
      // A script that wraps rein may print lines of its own.
      for (const line of lines) if (line.startsWith("{")) this.#take(JSON.parse(line) as Message);
    });
    this.exited = new Promise<ReinError>((resolve) => {
      this.#child.on("error", (error) => resolve(new ReinError(`${error.message}. Put rein on PATH, or name it in REIN_EXECUTABLE.`, "NOT_INSTALLED")));
      this.#child.on("close", (code, signal) => resolve(new ReinError(`rein has exited with ${code ?? signal}. Any cause is on stderr.`, "CLOSED")));
    }).then((gone) => {
      this.#gone = gone;
      for (const controller of this.#answering.values()) controller.abort();
      for (const settle of this.#waiting.values()) settle({ error: { message: gone.message, data: { code: gone.code } } });
    });
  }

  call<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Promise<Methods[M]["result"]> {
    return new Promise((resolve, reject) => {
      if (this.#gone) throw new ReinError(this.#gone.message, this.#gone.code);
      const id = ++this.#lastId;
      this.#send({ id, method, params });
      this.#waiting.set(id, ({ result, error }) => {
        this.#waiting.delete(id);
        if (error) reject(new ReinError(error.message, error.data?.code));
        else resolve(result as Methods[M]["result"]);
      });
    });
  }

  /** Cancels what is running, and waits until each log is closed. */
  close(): Promise<void> {
    this.#child.stdin.end();
    return this.exited;
  }

  // rein could not say whose request it had refused, so what it cannot read is not sent.
  #send(message: object): void {
    const line = JSON.stringify({ jsonrpc: "2.0", ...message }, (_key, value: unknown) => (typeof value === "string" ? Buffer.from(value).toString() : value));
    if (Buffer.byteLength(line) > LONGEST_MESSAGE) throw new ReinError("A message may have at most 64 MiB.", "TOO_LARGE");
    this.#child.stdin.write(line + "\n");
  }

  #take(message: Message): void {
    const { id, method, params } = message;
    if (method === undefined) this.#waiting.get(id ?? 0)?.(message);
    else if (id !== undefined) void this.#answer(id, params as ToolCallParams);
    else if (method === "$/cancel_request") this.#answering.get((params as { requestId: number }).requestId)?.abort();
    else for (const listener of this.listeners) listener(message as Notice);
  }

  async #answer(id: number, call: ToolCallParams): Promise<void> {
    const controller = new AbortController();
    this.#answering.set(id, controller);
    try {
      this.#send({ id, result: await this.runTool(call, controller.signal) });
    } catch (error) {
      this.#send({ id, error: { code: -32603, message: String(error) } });
    } finally {
      this.#answering.delete(id);
    }
  }
}
