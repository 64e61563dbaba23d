/** Fills in what a card's tools need to know of other forks, when you open them. */

import { answerIn } from "./answers.js";
import { read } from "./api.js";
import { find, findAll, on, setText } from "./dom.js";
import { inputOf } from "./forms.js";
import { explain, Refused } from "./refusal.js";
import { reveal } from "./steady.js";

/** @typedef {{id: string, shown?: string, line: string}} Other */

/** The forms that have been previewed. @type {WeakSet<Element>} */
const previewed = new WeakSet();

/** Whether someone is denying, editing or writing on a fork. The desk may not know yet. @param {string} id */
function isBeingAnswered(id) {
  const answer = answerIn(document.getElementById(`fork-${id}`));
  return Boolean(answer && (answer.text !== "" || answer.armed === "deny" || answer.choices.includes("deny")));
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
  const forks = reply.forks;
  if (forks.length === 0) return list.replaceChildren(...(sentence ? [line("p", "It answers no open call.")] : []));
  const lines = forks.map(({ id, shown, line: text }) => {
    const element = line("code", text);
    Object.assign(element.dataset, { id, shown, hadCard: document.getElementById(`fork-${id}`) !== null });
    return element;
  });
  const settles = Object.assign(document.createElement("input"), { type: "hidden", name: "settles" });
  settles.dataset.as = "json";
  list.replaceChildren(line("p", ""), ...lines, settles);
  strikeWhatIsAnswered();
}

/** A listed call may be answered before the rule is signed. Its line stays, struck out, so that nothing moves. */
function strikeWhatIsAnswered() {
  for (const list of findAll(".settles:has(input)")) {
    const settles = [];
    for (const each of findAll("code", list)) {
      const { id = "", shown, hadCard } = each.dataset;
      const isSpared = isBeingAnswered(id) || (hadCard === "true" && !document.getElementById(`fork-${id}`));
      each.classList.toggle("spared", isSpared);
      if (!isSpared) settles.push({ id, shown });
    }
    /** @type {HTMLInputElement} */ (find("input", list)).value = JSON.stringify(settles);
    const calls = settles.length === 1 ? "this open call" : `${settles.length} open calls`;
    setText(find("p", list), `Signing it allows ${calls}:`);
  }
}

/**
 * The card whose call needs a further rule, the offer that was signed on it, and what was chosen there.
 * @type {{card: Element, offer: Element, choices: {name: string, value: string, checked: boolean}[]} | undefined}
 */
let halfCovered;

function openNextOffer() {
  if (!halfCovered || halfCovered.offer.isConnected) return;
  const next = halfCovered.card.querySelector("details:has(form.rule)");
  // The next rule must not be wider than the one that was chosen for this.
  for (const { name, value, checked } of halfCovered.choices) {
    const field = next?.querySelector(`[name="${name}"]`);
    if (field) Object.assign(field, field.matches("select") ? { value } : { checked });
  }
  halfCovered = undefined;
  next?.setAttribute("open", "");
  // This waits until the page has been put back in its place.
  requestAnimationFrame(() => {
    if (next) reveal(next);
    next?.scrollIntoView({ block: "nearest" });
  });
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
  document.addEventListener("answering", strikeWhatIsAnswered);
  for (const update of [previewThoseInTheOpen, strikeWhatIsAnswered, openNextOffer])
    document.addEventListener("drawn", update);
  on("submit", "form.rule:has(.remaining)", (offer) => {
    const card = offer.closest("article");
    const fields = /** @type {HTMLInputElement[]} */ (findAll('select, [name="scope.campaign"]', offer));
    const choices = fields.map(({ name, value, checked }) => ({ name, value, checked }));
    halfCovered = card ? { card, offer, choices } : undefined;
  });
  on("input", "form[data-previews]", preview);
}
