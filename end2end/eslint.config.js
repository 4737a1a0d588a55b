import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["test-results", "playwright-report"] },
  js.configs.recommended,
  { files: ["**/boot.js"], languageOptions: { globals: { document: "readonly" } } },
  // The type check knows the browser's names.
  { files: ["**/forms.js"], rules: { "no-undef": "off" } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
