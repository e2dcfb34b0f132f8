// QuickJS's own `localeCompare` goes by code points, so that "Z" comes before "a" and "10" before "9".

interface Options {
  numeric?: boolean;
  sensitivity?: string;
}

/** Numbers of up to this many digits are compared by their value. */
const WIDEST_NUMBER = 40;

function order(one: string, other: string): number {
  return one < other ? -1 : Number(one > other);
}

/** By letters, then by accents, and then with the lower case first. It knows no language's own rules. */
export function localeCompare(this: string, that: unknown, _locale?: unknown, { numeric, sensitivity }: Options = {}): number {
  const [one, other] = [String(this), String(that)].map((text) =>
    (numeric ? text.replace(/\d+/g, (digits) => digits.padStart(WIDEST_NUMBER, "0")) : text).normalize("NFD"),
  ) as [string, string];
  const bare = (text: string): string => text.replace(/[\u0300-\u036f]/g, "");
  return (
    order(bare(one).toLowerCase(), bare(other).toLowerCase()) ||
    (sensitivity === "base" || sensitivity === "case" ? 0 : order(one.toLowerCase(), other.toLowerCase())) ||
    (sensitivity === "base" || sensitivity === "accent" ? 0 : order(bare(other), bare(one)))
  );
}
