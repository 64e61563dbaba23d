/** Erasing text from the ledger, and saving a receipt. */

import { act, read } from "./api.js";
import { find, on } from "./dom.js";
import { attempt, tell } from "./forms.js";

/** @typedef {{seq: number, parts: string[], event: {type: string, picks?: number[], authority?: string}}} Erasure */
/** @typedef {{fork: string, human: string}} DraftId */

const dialog = /** @type {HTMLDialogElement} */ (find("#redaction"));
/** @type {{erasures: Erasure[], drafts: DraftId[]}} */
let offered = { erasures: [], drafts: [] };

/** @param {Erasure} erasure */
function describe({ seq, parts, event }) {
  const picks = event.picks?.map((pick) => `option ${pick + 1}`).join(", ") || "words alone";
  const outcome = event.picks ? ` (${event.authority}: ${picks})` : "";
  const effect = parts.length ? `erase its ${parts.join(", ")}` : "restate only";
  const ending = event.type === "standing_added" ? ", which ends the rule" : "";
  return `Entry ${seq}, ${event.type.replaceAll("_", " ")}${outcome}: ${effect}${ending}.`;
}

/**
 * @param {string} title
 * @param {string} effect
 */
function item(title, effect) {
  const line = document.createElement("li");
  const name = Object.assign(document.createElement("bdi"), { textContent: title });
  const detail = Object.assign(document.createElement("p"), { className: "muted", textContent: effect });
  line.append(name, detail);
  return line;
}

/** @param {{text?: string, fork?: string}} wanted */
async function offer(wanted) {
  /** @type {{erasures: Erasure[], drafts?: DraftId[], titles?: Record<string, string>, unerasable: number[]}} */
  const { erasures, drafts = [], titles = {}, unerasable } = await read("/v1/ledger.find", wanted);
  const stuck = `It cannot be erased from entries ${unerasable.join(", ")}, where it is in a name, a key or a campaign.`;
  if (erasures.length + drafts.length === 0)
    throw new Error(unerasable.length ? stuck : "The desk does not hold that text.");
  offered = { erasures, drafts };
  find("#erasures").replaceChildren(
    ...erasures.map((erasure) => item(`The ${titles[erasure.seq]}`, describe(erasure))),
    ...drafts.map(({ fork, human }) => item(`${human}'s draft on the ${titles[fork]}`, "Delete it.")),
    ...(unerasable.length ? [item("Some of it will remain", stuck)] : []),
  );
  find("#other-copies").hidden = !wanted.fork;
  dialog.showModal();
}

async function erase() {
  dialog.close();
  const { scrubbed } = await act("ledger.redact", offered);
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
  // A title may hold the secret.
  dialog.addEventListener("close", () => find("#erasures").replaceChildren());
  on("submit", "#find-secret", (/** @type {HTMLFormElement} */ form, event) => {
    event.preventDefault();
    void attempt(form, () => offer({ text: String(new FormData(form).get("text")) }).then(() => form.reset()));
  });
  on("click", "[data-erase]", (button) => attempt(button, () => offer({ fork: button.dataset.erase })));
  on("click", "#sign-redaction", (button) => attempt(button, erase));
  on("click", "[data-receipt]", (button) => attempt(button, () => saveReceipt(button.dataset.receipt ?? "")));
}
