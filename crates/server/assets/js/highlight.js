/** Colours code once it is in view. It only wraps text that is there already, so nothing can be added or hidden. */

import { findAll } from "./dom.js";

const CODE = "[data-language], [data-file-language] .diff";
/** What the desk put among the code. */
const OURS = ".unseen, .sign, .about, .left-out, .draft-comment";
const PATIENCE_MS = 2000;
const LONGEST = 200_000;
const REMEMBERED = 100;

/** The class for each kind of token. @type {[string, RegExp][]} */
const COLOURS = [
  ["code-comment", /\b(comment|prolog|doctype|coord)\b/],
  ["code-removed", /\bdeleted\b/],
  ["code-string", /\b(string|char|attr-value|regex|inserted)\b/],
  ["code-keyword", /\b(keyword|tag|atrule|important)\b/],
  ["code-number", /\b(number|boolean|constant|null|variable)\b/],
  ["code-name", /\b(function|class-name|builtin|property|key|attr-name|selector|macro)\b/],
];

/** @typedef {[number, string][]} Runs */

/** A redraw takes the colours away, and this puts them back before that is seen. @type {Map<string, Runs>} */
const known = new Map();
/** @type {Promise<Worker> | undefined} */
let started;
/** The worker has one text at a time. @type {Promise<unknown>} */
let line = Promise.resolve();

/** @returns {Promise<Worker>} */
function startWorker() {
  const worker = new Worker(new URL("../worker/highlighter.js", import.meta.url));
  return new Promise((resolve, reject) => Object.assign(worker, { onmessage: () => resolve(worker), onerror: reject }));
}

/**
 * @param {string} language
 * @param {string} text
 * @returns {Promise<Runs>}
 */
async function tokenize(language, text) {
  started ??= startWorker();
  const worker = await started;
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      worker.terminate();
      started = undefined;
      resolve([]);
    }, PATIENCE_MS);
    worker.onmessage = ({ data }) => {
      clearTimeout(timer);
      resolve(data);
    };
    worker.postMessage({ language, text });
  });
}

/** @param {HTMLElement} block */
function read(block) {
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement?.closest(OURS)) nodes.push(walker.currentNode);
  const file = /** @type {HTMLElement | null} */ (block.closest("[data-file-language]"));
  const language = (block.dataset.language ?? file?.dataset.fileLanguage ?? "").toLowerCase();
  const text = nodes.map((node) => node.textContent).join("");
  return { nodes: /** @type {Text[]} */ (nodes), language, text, key: `${language} ${text}` };
}

/**
 * @param {Text[]} nodes
 * @param {Runs} runs
 */
function colour(nodes, runs) {
  const rest = nodes.toReversed();
  for (let [length, kind] of runs) {
    const className = COLOURS.find(([, kinds]) => kinds.test(kind))?.[0];
    while (length > 0) {
      const node = rest.pop();
      if (!node) return;
      if (node.length > length) rest.push(node.splitText(length));
      length -= node.length;
      if (!className) continue;
      const token = Object.assign(document.createElement("span"), { className });
      node.replaceWith(token);
      token.append(node);
    }
  }
}

/** Returns false if its tokens are not known yet. @param {HTMLElement} block */
function paint(block) {
  if (block.querySelector("[class^=code-]")) return true;
  const { nodes, key } = read(block);
  const runs = known.get(key);
  if (runs) colour(nodes, runs);
  return runs !== undefined;
}

/** @param {HTMLElement} block */
async function learn(block) {
  const { language, text, key } = read(block);
  if (!known.has(key)) {
    const runs = text.length > LONGEST ? [] : await tokenize(language, text);
    if (known.size >= REMEMBERED) known.clear();
    known.set(key, runs);
  }
  paint(block);
}

const sight = new IntersectionObserver((changes) => {
  for (const { target } of changes.filter((change) => change.isIntersecting)) {
    sight.unobserve(target);
    // Without its worker, code stays plain.
    line = line.then(() => learn(/** @type {HTMLElement} */ (target))).catch(() => (started = undefined));
  }
});

export function start() {
  const paintAll = () => {
    for (const block of findAll(CODE)) if (!paint(block)) sight.observe(block);
  };
  for (const type of ["drawn", "filled"]) document.addEventListener(type, paintAll);
}
