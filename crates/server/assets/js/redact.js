/** Erasing text from the ledger, and saving a receipt. */

import { allAnswers } from "./answers.js";
import { act, read } from "./api.js";
import { find, on } from "./dom.js";
import { attempt, tell } from "./forms.js";
import { refresh } from "./live.js";
import { forgetSearches } from "./query.js";
import { deskId, recall, remember, remembered } from "./storage.js";
import { resetForms } from "./typed.js";

/** @typedef {{seq: number, parts: string[], event: {type: string, picks?: number[], authority?: string}}} Erasure */
/** @typedef {{fork: string, human: string}} DraftId */
/** @typedef {{agent: string, session: string}} SessionId */

const dialog = /** @type {HTMLDialogElement} */ (find("#redaction"));
/** @type {{erasures: Erasure[], drafts: DraftId[], sessions: SessionId[]}} */
let offered = { erasures: [], drafts: [], sessions: [] };
/** The secret that is offered for erasure, or the words of a fork that could be one. @type {string[]} */
let secrets = [];
const otherTabs = new BroadcastChannel(`erased ${deskId}`);

/**
 * @param {unknown} value A text, or anything with texts in it.
 * @param {string[]} secrets
 * @returns {boolean}
 */
function holds(value, secrets) {
  if (typeof value === "string") return secrets.some((secret) => value.includes(secret));
  return typeof value === "object" && Object.values(value ?? {}).some((inner) => holds(inner, secrets));
}

/** The names of the unsent texts in this browser that hold a secret. @param {string[]} secrets */
function keptWith(secrets) {
  return remembered("").filter((name) => /^(draft|typed) /.test(name) && holds(recall(name), secrets));
}

/** Drops what this browser keeps and this tab shows, if it holds a secret. @param {string[]} secrets */
function purge(secrets) {
  const isDoomed = (/** @type {unknown} */ value) => holds(value, secrets);
  for (const name of keptWith(secrets)) remember(name, null);
  for (const { kept } of allAnswers()) {
    if (isDoomed(kept.value)) kept.clear();
    else if (isDoomed(kept.base)) kept.forgetBase();
  }
  resetForms(isDoomed);
  forgetSearches(isDoomed);
}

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
  /** @type {{erasures: Erasure[], drafts?: DraftId[], sessions?: SessionId[], titles?: Record<string, string>, unerasable: number[], suspects?: string[]}} */
  const reply = await read("/v1/ledger.find", wanted);
  const { erasures, drafts = [], sessions = [], titles = {}, unerasable, suspects = [] } = reply;
  const found = wanted.text ? [wanted.text.trim()] : suspects;
  const unsent = keptWith(found).length;
  const stuck = `It cannot be erased from entries ${unerasable.join(", ")}, where it is in a name, a key or a campaign.`;
  if (erasures.length + drafts.length + sessions.length + unsent === 0)
    throw new Error(unerasable.length ? stuck : "The desk does not hold that text.");
  offered = { erasures, drafts, sessions };
  secrets = found;
  find("#erasures").replaceChildren(
    ...erasures.map((erasure) => item(`The ${titles[erasure.seq]}`, describe(erasure))),
    ...drafts.map(({ fork, human }) => item(`${human}'s draft on the ${titles[fork]}`, "Delete it.")),
    ...sessions.map(({ session }) => item(`The session “${session}”`, "Drop its task, last prompt and last message.")),
    ...(unsent ? [item("Unsent text in this browser", `Empty ${unsent === 1 ? "one form" : `${unsent} forms`}.`)] : []),
    ...(unerasable.length ? [item("Some of it will remain", stuck)] : []),
  );
  find("#other-copies").hidden = !wanted.fork;
  dialog.showModal();
}

async function erase() {
  const erased = secrets;
  dialog.close();
  const isAtTheDesk = offered.erasures.length + offered.drafts.length + offered.sessions.length > 0;
  const { scrubbed } = isAtTheDesk ? await act("ledger.redact", offered) : { scrubbed: true };
  purge(erased);
  otherTabs.postMessage(erased);
  if (!isAtTheDesk) return tell("Erased from this browser.", false);
  if (scrubbed) tell("Erased, from the ledger and the store's files.", false);
  else tell("Erased from the ledger. The desk is still trying to scrub its files.", true);
}

/** @param {string} id */
async function saveReceipt(id) {
  const receipt = JSON.stringify(await read("/v1/fork.receipt", { id }), null, 2);
  const href = URL.createObjectURL(new Blob([receipt], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: `${id}.receipt.json` }).click();
}

export function start() {
  otherTabs.onmessage = ({ data }) => {
    purge(data);
    void refresh();
  };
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
