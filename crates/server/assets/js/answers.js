/** The answers on this page, and the events that drive them. */

import { Answer } from "./answer.js";
import { find, findAll, isInSight, on } from "./dom.js";
import { CARD_OR_GAP } from "./steady.js";

/** The forms in a card, other than its answer, that can settle the fork. */
const ENDS_ITS_FORK = '[data-op="fork.decline"], [data-op="standing.add"]';

/** By form id. An answer outlives its form, so that a filter cannot stop a ruling on its way. @type {Map<string, Answer>} */
const answers = new Map();

/** @param {Element | null | undefined} element A card, or something in one. */
export function answerIn(element) {
  return answers.get(element?.closest("article.fork")?.querySelector("form.answer")?.id ?? "");
}

export function allAnswers() {
  return [...answers.values()];
}

/** The elements that held the cards when the page was last drawn, in their order then. @type {Element[]} */
let slotsBefore = [];
/** @type {{card: Element, slot: Element, answer: Answer | undefined} | undefined} */
let focused;
/** The card that was given the focus when the one before it was ruled on. @type {Element | undefined} */
let handedTo;

/** Whether the page put the focus where it is, and the reader has not chosen a card since. */
export function wasHandedFocus() {
  return handedTo === document.activeElement;
}

export function acceptFocus() {
  handedTo = undefined;
}

function attachAll() {
  for (const form of /** @type {HTMLFormElement[]} */ (findAll("form.answer"))) {
    const known = answers.get(form.id);
    const answer = known ?? new Answer(form);
    answers.set(form.id, answer);
    answer.attach(form);
    if (!known) answer.resume();
  }
  if (focused && !focused.card.isConnected && document.activeElement === document.body) passFocusOn(focused);
  slotsBefore = findAll(CARD_OR_GAP).map(slotOf);
}

/** @param {Element} cardOrGap */
function slotOf(cardOrGap) {
  return cardOrGap.closest('[id^="card-"]') ?? cardOrGap;
}

/**
 * After the reader's own ruling the keyboard carries on with the next card. If the card left for another reason, the
 * next keys were meant for it, so they go to its gap and do nothing.
 * @param {NonNullable<typeof focused>} left
 */
function passFocusOn({ slot, answer }) {
  const isOwnRuling = answer?.stage === "sending" || answer?.stage === "sent";
  const next = isOwnRuling ? slotsBefore[slotsBefore.indexOf(slot) + 1] : undefined;
  const heir = [next, slot].find((each) => each?.isConnected) ?? find("#main");
  const card = heir.querySelector(":scope > article.fork");
  /** @type {HTMLElement} */ (card ?? heir).focus({ preventScroll: true });
  handedTo = card ?? undefined;
}

function noteWhatIsInSight() {
  if (document.hidden) return;
  for (const card of findAll("article.fork:not([data-read])").filter(isInSight)) answerIn(card)?.cameIntoSight();
  for (const answer of answers.values())
    if (answer.changes && isInSight(answer.changes)) answer.changesSeen = answer.facts.basis;
}

/** Leaving is no undo: what you signed goes now, and what you typed is saved. */
function flush() {
  for (const answer of answers.values()) {
    if (answer.stage === "signed") void answer.send();
    else if (answer.kept.isUnsaved) void answer.kept.save();
  }
}

/** @param {Event} event */
function askToReadFirst(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const answer = form.matches(ENDS_ITS_FORK) ? answerIn(form) : undefined;
  if (!answer?.hasMoved) return;
  event.preventDefault();
  event.stopPropagation();
  answer.askToRead();
}

export function start() {
  document.addEventListener("drawn", attachAll);
  document.addEventListener("focusin", () => {
    const card = document.activeElement?.closest("article.fork");
    focused = card ? { card, slot: slotOf(card), answer: answerIn(card) } : undefined;
    acceptFocus();
  });
  on("click", "article.fork", acceptFocus);
  for (const type of ["placed", "scroll", "visibilitychange"]) document.addEventListener(type, noteWhatIsInSight);
  addEventListener("resize", noteWhatIsInSight);
  document.addEventListener("erased", (event) => {
    answers.get(`answer-${/** @type {CustomEvent<string>} */ (event).detail}`)?.kept.clear();
  });
  document.addEventListener("visibilitychange", () => document.hidden && flush());
  addEventListener("pagehide", flush);

  on("input", "form.answer :is(input:not([type=file]), textarea, select)", (field) => answerIn(field)?.edited(field));
  on("focusin", "form.answer [name=words]", (field) => {
    const answer = answerIn(field);
    if (!answer || answer.hasBegunToWrite) return;
    answer.hasBegunToWrite = true;
    answer.paint({ isAskedFor: true });
  });
  // In a form of several fields, Enter is more often meant as "next" than as "sign".
  on("keydown", ".values:has(> :nth-child(2)) input", (_, event) => {
    const { key, ctrlKey, metaKey } = /** @type {KeyboardEvent} */ (event);
    if (key === "Enter" && !ctrlKey && !metaKey) event.preventDefault();
  });
  document.addEventListener("filled", () => {
    for (const answer of answers.values())
      if (answer.form.isConnected && answer.draft.comments.length > 0) answer.paint();
  });
  on("submit", "form.answer", (form, event) => {
    event.preventDefault();
    void answerIn(form)?.sign();
  });
  for (const action of /** @type {const} */ (["undo", "remark", "discard", "acknowledge", "unfold", "sendValues"])) {
    on("click", `form.answer [data-act=${action}]`, (button, event) => {
      // The first half of a double click changes what these buttons do, or which of them is there.
      if (/** @type {MouseEvent} */ (event).detail < 2) void answerIn(button)?.[action]();
    });
  }
  on("click", "form.answer [data-act=decide]", (/** @type {HTMLButtonElement} */ button, event) => {
    if (/** @type {MouseEvent} */ (event).detail < 2) void answerIn(button)?.decide(button.value);
  });
  // This listens before the form is signed.
  document.addEventListener("submit", askToReadFirst, { capture: true });
  // A radio cannot be cleared by itself, and you may want to answer in words alone after all.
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
  on("click", "#show-filters", (button) =>
    button.setAttribute("aria-expanded", String(button.ariaExpanded !== "true")),
  );
  on("focusin", ".folds", (text) => text.nextElementSibling?.setAttribute("aria-expanded", "true"));
}
