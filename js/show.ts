/** Whether it is a Set or an iterator, which JSON would give as {}. */
function isSequence(value: object): value is Iterable<unknown> {
  return value instanceof Set || (Symbol.iterator in value && "next" in value);
}

/** A string as it is, and anything else as JSON, as far as that goes. */
export function show(value: unknown): string {
  if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
  if (value instanceof Promise) return "[a Promise: await it]";
  if (value instanceof RegExp) return String(value);
  const parents: unknown[] = [];
  const written = new Map<unknown, unknown>();
  return JSON.stringify(value, function (this: unknown, _key, each: unknown) {
    if (typeof each === "bigint" || each instanceof Error || each instanceof Promise) return show(each);
    if (typeof each === "number" && !Number.isFinite(each)) return String(each);
    if (typeof each !== "object" || each === null) return each;
    parents.length = parents.indexOf(written.get(this) ?? this) + 1;
    if (parents.includes(each)) return "[Circular]";
    parents.push(each);
    if (!(each instanceof Map || isSequence(each))) return each;
    const plain: unknown = each instanceof Map ? plainMap(each) : [...each];
    written.set(plain, each);
    return plain;
  });
}

function plainMap(map: Map<unknown, unknown>): unknown {
  return [...map.keys()].some((key) => typeof key === "object") ? [...map] : Object.fromEntries(map);
}
