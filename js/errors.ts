import { USER_FILE } from "./host";
import { show } from "./show";

const LONGEST_QUOTE = 160;
const MOST_FRAMES = 4;
const MOST_CAUSES = 4;
const OF_NODE = /^'(require|process|fs|path|fetch|Buffer|Deno|Bun|__dirname|URL|Intl|Text\w+coder|atob|btoa|crypto)' is not defined|^could not load module/;

/** What was thrown, and the lines of `source` that led to it. */
export function explain(thrown: unknown, source: string): string {
  // QuickJS throws this when it has no memory left even for an error.
  if (thrown === null) return "InternalError: out of memory";
  if (!(thrown instanceof Error)) return `It threw ${show(thrown)}`;
  // The stripper ends its message with the place.
  const place = thrown instanceof SyntaxError ? / \((\d+):\d+\)$/.exec(thrown.message) : null;
  const frames = (thrown.stack ?? "").split(`${USER_FILE}:`).slice(1);
  const numbers = place ? [Number(place[1])] : frames.map((frame) => parseInt(frame));
  const lines = source.split(/\r\n|\r|\n/);
  const quotes = [...new Set(numbers)].slice(0, MOST_FRAMES).map((number) => {
    const line = lines[number - 1]?.trim().slice(0, LONGEST_QUOTE);
    return line === undefined ? "\n  at the end" : `\n  at line ${number}: ${line}`;
  });
  const meansNode = OF_NODE.test(thrown.message) || (thrown instanceof SyntaxError && /: (import|export)\b/.test(quotes[0] ?? ""));
  const hint = meansNode ? "\nThis is plain JavaScript, with no modules and nothing of Node.js or a browser." : "";
  const causes: unknown[] = thrown instanceof AggregateError ? thrown.errors : thrown.cause === undefined ? [] : [thrown.cause];
  const reasons = causes.slice(0, MOST_CAUSES).map((cause) => `\n  because of ${show(cause)}`);
  return `${thrown.name}: ${thrown.message.slice(0, place?.index)}${quotes.join("")}${reasons.join("")}${hint}`;
}
