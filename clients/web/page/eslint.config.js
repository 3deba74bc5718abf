// Run from the top of the repository, so that it reaches test/browser too: `make lint-page`.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

/** The folders of src/, from the bottom up. Each may import only from those before it. */
const LAYERS = "lib wire ui state layout terminal code brain hosts notify commands canvas dock phone app".split(" ");

export default typescript.config(
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } },
  {
    files: ["**/*.js", "**/*.mjs"],
    // Tests hold functions that run in the page.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  {
    files: ["**/*.ts", "**/*.tsx"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      // Actions show their own failures, so a click has nothing to await.
      "@typescript-eslint/no-misused-promises": ["error", { checksVoidReturn: { attributes: false } }],
      "no-restricted-syntax": [
        "error",
        {
          selector: "JSXAttribute[name.name='dangerouslySetInnerHTML'], MemberExpression[property.name='innerHTML']",
          message: "What users and programs wrote stays text.",
        },
      ],
    },
  },
  LAYERS.slice(0, -1).map((folder, i) => ({
    files: [`**/page/src/${folder}/**`],
    rules: { "no-restricted-imports": ["error", { patterns: [{ regex: `\\.\\./(${LAYERS.slice(i + 1).join("|")})/` }] }] },
  })),
);
