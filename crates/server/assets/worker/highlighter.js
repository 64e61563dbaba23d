/** Finds the tokens of code. A pattern can take for ever on a crafted text, so this runs apart from the page. */

const scope = /** @type {any} */ (self);
scope.Prism = { disableWorkerMessageHandler: true };
importScripts("../vendor/prism.js");
const prism = scope.Prism;

/** The endings of files that Prism does not know its languages by. @type {Record<string, string>} */
const ENDINGS = {
  rs: "rust",
  mjs: "js",
  cjs: "js",
  h: "c",
  hpp: "cpp",
  cc: "cpp",
  tf: "hcl",
  zsh: "sh",
  patch: "diff",
};

/**
 * Each run of text as its length and the kind of token that it is in.
 * @param {any} token A text, a token, or a list of either.
 * @param {string} kind
 * @returns {[number, string][]}
 */
function runs(token, kind) {
  if (typeof token === "string") return [[token.length, kind]];
  if (Array.isArray(token)) return token.flatMap((each) => runs(each, kind));
  return runs(token.content, [token.type, token.alias ?? []].flat().join(" "));
}

self.onmessage = ({ data: { text, language } }) => {
  const grammar = prism.languages[ENDINGS[language] ?? language];
  postMessage(typeof grammar === "object" ? runs(prism.tokenize(text, grammar), "") : []);
};
postMessage("ready");
