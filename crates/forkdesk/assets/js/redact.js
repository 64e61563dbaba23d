/** Erasing text from the ledger, and saving a receipt. */

import { act, read } from "./api.js";
import { find, on } from "./dom.js";
import { attempt, tell } from "./forms.js";

/** @typedef {{seq: number, parts: string[], event: {type: string, fork?: string, rule?: string, picks?: number[], authority?: string}}} Erasure */

const dialog = /** @type {HTMLDialogElement} */ (find("#redaction"));
/** @type {Erasure[]} */
let offered = [];

/** @param {Erasure} erasure */
function describe({ seq, parts, event }) {
  const picks = event.picks?.map((pick) => `option ${pick + 1}`).join(", ") || "words alone";
  const outcome = event.picks ? ` (${event.authority}: ${picks})` : "";
  return `Entry ${seq}, ${event.type.replace("_", " ")}${outcome}, ${event.fork ?? event.rule}: ${parts.length ? `erase its ${parts.join(", ")}` : "restate only"}`;
}

/** @param {{text?: string, fork?: string}} wanted */
async function offer(wanted) {
  const { erasures, unerasable } = await read("/v1/ledger.find", wanted);
  const stuck = unerasable.length
    ? [`It cannot be erased from entries ${unerasable.join(", ")}, where it is in a name, a key or a campaign.`]
    : [];
  if (erasures.length === 0) throw new Error(stuck[0] ?? "The ledger does not hold that text.");
  offered = erasures;
  const lines = [...offered.map(describe), ...stuck];
  find("#erasures").replaceChildren(
    ...lines.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
  );
  dialog.showModal();
}

async function erase() {
  dialog.close();
  const { scrubbed } = await act("ledger.redact", { erasures: offered });
  tell(
    scrubbed
      ? "Erased, from the ledger and the store's files."
      : "Erased from the ledger. The desk is still trying to scrub its files.",
    !scrubbed,
  );
}

/** @param {string} id */
async function saveReceipt(id) {
  const file = new Blob([JSON.stringify(await read("/v1/fork.receipt", { id }), null, 2)], {
    type: "application/json",
  });
  Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: `${id}.receipt.json`,
  }).click();
}

export function start() {
  on("submit", "#find-secret", (/** @type {HTMLFormElement} */ form, event) => {
    event.preventDefault();
    void attempt(form, () => offer({ text: String(new FormData(form).get("text")) }).then(() => form.reset()));
  });
  on("click", "[data-erase]", (button) => attempt(button, () => offer({ fork: button.dataset.erase })));
  on("click", "#sign-redaction", (button) => attempt(button, erase));
  on("click", "[data-receipt]", (button) => attempt(button, () => saveReceipt(button.dataset.receipt ?? "")));
}
