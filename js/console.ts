import { notify } from "./rpc";
import { show } from "./show";

/** Puts the values after the first where it has %s and its like, and the others at the end. */
function log(...values: unknown[]): void {
  const [first, ...rest] = values;
  const filled = (mark: string): string => {
    if (mark === "%%") return "%";
    if (rest.length === 0) return mark;
    const value = rest.shift();
    return mark === "%c" ? "" : show(mark === "%i" ? parseInt(String(value)) : value);
  };
  const head = typeof first === "string" && rest.length > 0 ? first.replace(/%[sdifoOjc%]/g, filled) : first;
  notify("log", { text: (values.length > 0 ? [head, ...rest] : []).map(show).join(" ") });
}

const starts = new Map<string, number>();

export const console = {
  log,
  info: log,
  warn: log,
  error: log,
  debug: log,
  trace: log,
  table: (value: unknown): void => log(value),
  dir: (value: unknown): void => log(value),
  group: log,
  groupEnd: (): void => undefined,
  assert: (holds: unknown, ...values: unknown[]): void => (holds ? undefined : log("Assertion failed", ...values)),
  time: (label = "default"): void => void starts.set(label, Date.now()),
  timeEnd: (label = "default"): void => log(`${label}: ${Date.now() - (starts.get(label) ?? NaN)}ms`),
};
