/** The answers on this page, and the events that drive them. */

import { Answer } from "./answer.js";
import { find, findAll, on } from "./dom.js";

/** By form id. An answer outlives its form, so that a filter cannot stop a ruling on its way. @type {Map<string, Answer>} */
const answers = new Map();

/** @param {Element | null | undefined} element A card, or something in one. */
export function answerIn(element) {
  return answers.get(element?.closest("article.fork")?.querySelector("form.answer")?.id ?? "");
}

export function allAnswers() {
  return [...answers.values()];
}

/** @type {Element[]} */
let cardsBefore = [];
/** @type {Element | null | undefined} */
let focusedCard;

function attachAll() {
  for (const form of /** @type {HTMLFormElement[]} */ (findAll("form.answer"))) {
    const answer = answers.get(form.id) ?? new Answer(form);
    answers.set(form.id, answer);
    answer.attach(form);
  }
  // When the card that had focus leaves, the next one gets it, so that the keyboard carries on.
  if (focusedCard && !focusedCard.isConnected && document.activeElement === document.body) {
    const next = cardsBefore.slice(cardsBefore.indexOf(focusedCard)).find((card) => card.isConnected);
    /** @type {HTMLElement} */ (next ?? find("#main")).focus({ preventScroll: true });
  }
  cardsBefore = findAll("article.fork");
}

/** Leaving is no undo: what she signed goes now, and what she typed is saved. */
function flush() {
  for (const answer of answers.values()) {
    if (answer.stage === "signed") void answer.send();
    else if (answer.isUnsaved) void answer.save();
  }
}

export function start() {
  document.addEventListener("drawn", attachAll);
  document.addEventListener("focusin", () => {
    focusedCard = document.activeElement?.closest("article.fork");
  });
  document.addEventListener("visibilitychange", () => document.hidden && flush());
  addEventListener("pagehide", flush);

  on("input", "form.answer :is(input, textarea)", (field) => answerIn(field)?.edited(field));
  on("submit", "form.answer", (form, event) => {
    event.preventDefault();
    void answerIn(form)?.sign();
  });
  for (const action of /** @type {const} */ (["undo", "remark", "discard", "acknowledge"])) {
    on("click", `form.answer [data-act=${action}]`, (button, event) => {
      // Undo appears where Sign was, and the second half of a double click must not press it.
      if (action !== "undo" || /** @type {MouseEvent} */ (event).detail < 2) void answerIn(button)?.[action]();
    });
  }
  // A radio cannot be cleared by itself, and she may want to answer in words alone after all.
  on("click", "form.answer [type=radio]", (/** @type {HTMLInputElement} */ radio) => {
    const answer = answerIn(radio);
    if (!answer?.draft.choices.includes(radio.value)) return;
    radio.checked = false;
    answer.edited(radio);
  });
  // An edit that would be signed must stay in sight.
  on("click", ".edited .edit[open] > summary", (_, event) => event.preventDefault());
  on("click", "[data-adopt]", (button) => answerIn(button)?.adopt(JSON.parse(button.dataset.adopt ?? "")));
  on("click", ".unfold", (button) => button.setAttribute("aria-expanded", "true"));
  on("focusin", ".folds", (text) => text.nextElementSibling?.setAttribute("aria-expanded", "true"));
}
