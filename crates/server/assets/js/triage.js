/** Fills in what a card's tools need to know of other forks, when you open them. */

import { answerIn } from "./answers.js";
import { read } from "./api.js";
import { find, findAll, on, setText } from "./dom.js";
import { inputOf } from "./forms.js";
import { explain, Refused } from "./refusal.js";

/** @typedef {{id: string, shown?: string, line: string}} Other */

/** The forms that have been previewed. @type {WeakSet<Element>} */
const previewed = new WeakSet();

/** Whether this page is denying, editing or writing on a fork. The desk may not know yet. @param {Other} fork */
function isBeingAnswered({ id }) {
  const draft = answerIn(document.getElementById(`fork-${id}`))?.draft;
  return Boolean(draft && (draft.choices.includes("deny") || draft.edit !== null || draft.words));
}

/**
 * @param {string} tag
 * @param {string} textContent
 */
function line(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}

/**
 * Lists the open forks that a rule would answer. Only what is listed goes into the statement.
 * @param {HTMLFormElement} form
 */
async function preview(form) {
  previewed.add(form);
  const { scope } = inputOf(form);
  const list = find(".settles", form);
  list.querySelector("input")?.remove();
  const button = /** @type {HTMLButtonElement} */ (find("button", form));
  button.disabled = true;
  const reply = await read("/v1/standing.preview", { scope }).catch((error) => ({ error }));
  if (JSON.stringify(inputOf(form).scope) !== JSON.stringify(scope)) return;
  // If the desk was only out of reach, the rule can still be signed. It then answers no open call.
  button.disabled = reply.error instanceof Refused;
  const sentence = form.querySelector(".sentence");
  if (sentence) setText(sentence, reply.sentence ?? "");
  if (reply.error) return list.replaceChildren(line("p", explain(reply.error, form)));

  /** @type {Other[]} */
  const forks = reply.forks.filter((/** @type {Other} */ fork) => !isBeingAnswered(fork));
  if (forks.length === 0) return list.replaceChildren(...(sentence ? [line("p", "It answers no open call.")] : []));
  const value = JSON.stringify(forks.map(({ id, shown }) => ({ id, shown })));
  const settles = Object.assign(document.createElement("input"), { type: "hidden", name: "settles", value });
  settles.dataset.as = "json";
  const heading = `Signing it allows ${forks.length === 1 ? "this open call" : `these ${forks.length} open calls`}:`;
  list.replaceChildren(line("p", heading), ...forks.map((fork) => line("code", fork.line)), settles);
}

/** The reader may have begun to answer a listed call since the list was made. @param {Event} event */
function spareWhatIsBeingAnswered({ target }) {
  const settles = /** @type {HTMLInputElement | null} */ (
    /** @type {Element} */ (target).querySelector("[name=settles]")
  );
  if (settles)
    settles.value = JSON.stringify(
      JSON.parse(settles.value).filter((/** @type {Other} */ fork) => !isBeingAnswered(fork)),
    );
}

function previewThoseInTheOpen() {
  for (const form of /** @type {HTMLFormElement[]} */ (findAll("form[data-previews]")))
    if (!previewed.has(form) && !form.closest("details")) void preview(form);
}

/** @param {HTMLSelectElement} select */
async function offerOthers(select) {
  const { questions } = await read("/ui/questions", {});
  const known = [select.dataset.others, ...[...select.options].map((option) => option.value)];
  for (const { id, line } of /** @type {Other[]} */ (questions))
    if (!known.includes(id)) select.add(new Option(line, id));
}

/** @param {Event} event */
function opened({ target }) {
  if (!(target instanceof HTMLDetailsElement && target.open)) return;
  for (const form of findAll("form[data-previews]", target)) void preview(/** @type {HTMLFormElement} */ (form));
  for (const select of findAll("select[data-others]", target))
    offerOthers(/** @type {HTMLSelectElement} */ (select)).catch(() => {});
}

export function start() {
  document.addEventListener("toggle", opened, { capture: true });
  document.addEventListener("submit", spareWhatIsBeingAnswered, { capture: true });
  document.addEventListener("drawn", previewThoseInTheOpen);
  on("input", "form[data-previews]", preview);
}
