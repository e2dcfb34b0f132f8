import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: [".toolchain*/", "build/", "**/dist/"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  {
    files: ["tests/**"],
    languageOptions: { globals: { console: "readonly", process: "readonly", require: "readonly" } },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  { rules: { "@typescript-eslint/no-invalid-void-type": "off" } },
];
