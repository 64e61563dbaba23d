/** Fills in what a card's tools need to know of other forks, when you open them. */

import { read } from "./api.js";
import { find, findAll, on } from "./dom.js";
import { inputOf } from "./forms.js";
import { explain } from "./refusal.js";

/** @typedef {{id: string, shown?: string, line: string}} Other */

/**
 * Lists the open forks that a rule would answer. Only what is listed goes into the statement.
 * @param {HTMLFormElement} form
 */
async function preview(form) {
  const { scope } = inputOf(form);
  const list = find(".settles", form);
  /** @param {Other[]} settles */
  const setSettles = (settles) => {
    const input = JSON.parse(form.dataset.input ?? "");
    form.dataset.input = JSON.stringify({ ...input, settles: settles.map(({ id, shown }) => ({ id, shown })) });
  };
  /**
   * @param {string} tag
   * @param {string} textContent
   */
  const line = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  setSettles([]);
  const button = /** @type {HTMLButtonElement} */ (find("button", form));
  button.disabled = true;
  const reply = await read("/v1/standing.preview", { scope }).catch((error) => ({ error }));
  if (JSON.stringify(inputOf(form).scope) !== JSON.stringify(scope)) return;
  if (reply.error) return list.replaceChildren(line("p", explain(reply.error, form)));
  /** @type {Other[]} */
  const forks = reply.forks;
  setSettles(forks);
  button.disabled = false;
  const heading = forks.length
    ? `Signing it allows ${forks.length === 1 ? "this open call" : `these ${forks.length} open calls`}:`
    : "It matches no open call.";
  list.replaceChildren(line("p", heading), ...forks.map((fork) => line("code", fork.line)));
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
  on("input", "form[data-previews]", preview);
}
