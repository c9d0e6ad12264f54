// scripts/lint-js runs this, with the packages that it names.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

export default defineConfig(
  js.configs.recommended,
  { files: ["**/*.ts"], extends: [ts.configs.strict] },
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  // QuickJS runs these as scripts.
  { files: ["internal/sandbox/quickjs/*.js", "codemode/guest/*.js"], languageOptions: { sourceType: "script" } },
);
