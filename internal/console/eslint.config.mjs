// .ci/run installs the linter outside the project, and names that folder in NODE_PATH.
import { createRequire } from "node:module";

const js = createRequire(import.meta.url)("@eslint/js");
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "createContextualFragment", "srcdoc"];
const rawText = ["textContent", "innerText"];

export default [js.configs.recommended, {
  rules: {
    "no-undef": "off", // the type checker knows the browser's names
    "eqeqeq": "error",
    "no-eval": "error",
    "no-shadow": "error",
    "no-var": "error",
    "prefer-const": "error",
    "no-restricted-properties": ["error",
      ...markup.map(property => ({ property, message: "Outside text must stay text." })),
      ...rawText.map(property => ({ property, message: "Use fill, which shows hidden characters." }))],
  },
}];
