// Runs in a virtual machine of its own, so that it counts against no program's memory.
import { transform } from "sucrase";

export function strip(source: string, isModule: boolean): string {
  return transform(source, {
    transforms: isModule ? ["typescript", "imports"] : ["typescript"],
    disableESTransforms: true,
  }).code;
}

Object.assign(globalThis, { strip });
