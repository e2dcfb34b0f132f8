// What QuickJS lacks and any script expects: a console, timers and `structuredClone`.
import { localeCompare } from "./collation";
import { console } from "./console";

function structuredClone(value: unknown, copies = new Map<unknown, unknown>()): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  const clone = (each: unknown): unknown => structuredClone(each, copies);
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (ArrayBuffer.isView(value) && "slice" in value) return (value as Uint8Array).slice();
  if (value instanceof Set) return new Set([...value].map(clone));
  if (value instanceof Map) return new Map([...value].map(([key, each]) => [clone(key), clone(each)]));
  const copy = Array.isArray(value) ? [] : {};
  copies.set(value, copy);
  return Object.assign(copy, Object.fromEntries(Object.entries(value).map(([key, each]) => [key, clone(each)])));
}

interface Timer {
  due: number;
  run: () => void;
  interval?: number;
}

const timers = new Map<number, Timer>();
let lastTimer = 0;

function timerStarter(repeats: boolean) {
  return (run: (...args: unknown[]) => void, delay = 0, ...args: unknown[]): number => {
    const wait = Math.max(Number(delay) || 0, 0);
    const timer = { due: Date.now() + wait, run: () => run(...args) };
    timers.set(++lastTimer, repeats ? { ...timer, interval: Math.max(wait, 1) } : timer);
    return lastTimer;
  };
}

/** Starts the first timer that is due. Gives the time until the next one may be, or -1. */
export function runTimers(): number {
  let first: [number, Timer] | undefined;
  for (const entry of timers) {
    if (!first || entry[1].due < first[1].due) first = entry;
  }
  if (!first) return -1;
  const [id, timer] = first;
  const now = Date.now();
  if (timer.due > now) return timer.due - now;
  if (timer.interval) timer.due = now + timer.interval;
  else timers.delete(id);
  void Promise.resolve().then(timer.run);
  return 0;
}

/** Whether a timer is waiting that would end by itself. */
export function hasTimeouts(): boolean {
  return [...timers.values()].some((timer) => !timer.interval);
}

const start = Date.now();
const clear = (id: number): void => void timers.delete(id);

String.prototype.localeCompare = localeCompare;

Object.assign(globalThis, {
  console,
  performance: { now: (): number => Date.now() - start },
  setTimeout: timerStarter(false),
  setInterval: timerStarter(true),
  clearTimeout: clear,
  clearInterval: clear,
  queueMicrotask: (run: () => void): void => void Promise.resolve().then(run),
  structuredClone: (value: unknown): unknown => structuredClone(value),
});
