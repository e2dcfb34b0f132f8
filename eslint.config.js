import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: [".toolchain*/", "build/", "dist/"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  { rules: { "@typescript-eslint/no-invalid-void-type": "off" } },
];
