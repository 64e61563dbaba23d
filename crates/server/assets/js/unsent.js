/** Says which signed rulings were not sent, since the reader may have gone on to another card by then. */

import { find, on } from "./dom.js";
import { tidyAndShow } from "./draw.js";
import { deafen } from "./steady.js";

/**
 * The notice stays until it is followed or dismissed, or the fork's draft is signed or discarded.
 * @param {string} id The fork's.
 * @param {string} title
 */
export function add(id, title) {
  remove(id);
  const notice = Object.assign(document.createElement("div"), { id: `unsent-${id}`, className: "unsent" });
  notice.dataset.fork = id;
  notice.innerHTML = `<p role="alert">Your ruling on “<bdi></bdi>” was not sent.</p>
    <a>Go to it</a> <button class="quiet" type="button">Dismiss</button>`;
  find("bdi", notice).textContent = title.length > 60 ? `${title.slice(0, 60)}…` : title;
  find("a", notice).setAttribute("href", `/fork/${id}`);
  find("#news").append(notice);
  deafen(notice);
}

/** @param {string} id */
export function remove(id) {
  document.getElementById(`unsent-${id}`)?.remove();
}

export function start() {
  on("click", ".unsent :is(a, button)", (control, event) => {
    const id = /** @type {HTMLElement} */ (control.parentElement).dataset.fork ?? "";
    const card = document.getElementById(`fork-${id}`);
    // With no card on this page, the link goes to the fork's own.
    if (control.matches("a") && !card) return;
    event.preventDefault();
    remove(id);
    if (control.matches("a") && card) tidyAndShow(card);
  });
  document.addEventListener("erased", (event) => remove(/** @type {CustomEvent<string>} */ (event).detail));
}
