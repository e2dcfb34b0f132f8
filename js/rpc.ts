// JSON-RPC with rein, on the engine's standard streams.
import { host } from "./host";

interface Message {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string; data?: { code?: string } };
}

/** `id` is absent for a notification. */
export type Handler = (params: never, id?: number) => unknown;

const waiting = new Map<number, (reply: Message) => void>();
let lastId = 0;

function send(message: object): void {
  const whole = { jsonrpc: "2.0", ...message };
  const line = JSON.stringify(whole);
  // Cutting a string can leave half of a character, which is not text.
  const mended = (_key: string, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value);
  host.send(line.includes("\\ud") ? JSON.stringify(whole, mended) : line);
}

export function notify(method: string, params: object): void {
  send({ method, params });
}

/** `failure` is made by the caller, so that its stack has the line of the call. */
export function call<T>(method: string, params: object, failure: Error = new Error()): Promise<T> {
  return new Promise((resolve, reject) => {
    send({ id: ++lastId, method, params });
    waiting.set(lastId, ({ result, error }) => {
      if (error) reject(Object.assign(failure, { message: error.message, code: error.data?.code }));
      else resolve(result as T);
    });
  });
}

export function hasOpenCalls(): boolean {
  return waiting.size > 0;
}

/** Makes the function that takes each line. `explain` words what a handler throws. */
export function serve(
  handlers: Record<string, Handler>,
  explain: (thrown: unknown) => string,
): (line: string) => void {
  async function answer(handler: Handler, { id, params }: Message): Promise<void> {
    try {
      send({ id, result: (await handler(params as never, id)) ?? null });
    } catch (thrown) {
      send({ id, error: { code: -32603, message: explain(thrown) } });
    }
  }

  return (line) => {
    const message = JSON.parse(line) as Message;
    const { id, method } = message;
    if (method === undefined) {
      waiting.get(id ?? 0)?.(message);
      waiting.delete(id ?? 0);
    } else if (id === undefined) {
      handlers[method]?.(message.params as never);
    } else if (handlers[method]) {
      void answer(handlers[method], message);
    } else {
      send({ id, error: { code: -32601, message: `There is no method "${method}".` } });
    }
  };
}
