// What the engine in src/io/javascript/engine.cpp gives to the code that it starts with.

export interface Hooks {
  /** A line has arrived on standard input. */
  receive(line: string): void;
  /** No job is left to run. Gives the milliseconds after which to call it again, or -1. */
  idle(): number;
  /** A promise was rejected with nothing to catch that, or has been given a catcher since. */
  rejected(promise: unknown, reason: unknown, isHandled: boolean): void;
}

interface Host {
  listen(hooks: Hooks): void;
  send(line: string): void;
  /** TypeScript as JavaScript on the same lines. A module's imports become calls of `require`. */
  strip(source: string, isModule: boolean): string;
  /** The value of a script, whose frames have the file name `USER_FILE`. */
  evaluate(script: string): unknown;
}

export const USER_FILE = "<code>";

const globals = globalThis as { host?: Host };
export const host = globals.host as Host;
delete globals.host;
