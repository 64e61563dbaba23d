/** Keyboard shortcuts. The dialog in the page's shell lists them. */

import { acceptFocus, allAnswers, answerIn, wasHandedFocus } from "./answers.js";
import * as arrivals from "./arrivals.js";
import { find, findAll, isComposing, isInSight, isTextField, on } from "./dom.js";
import { tell } from "./forms.js";
import { cardInView } from "./presenter.js";
import { CARD_OR_GAP } from "./steady.js";

/** Keys that come closer together than this are one run of typing. */
const TYPING_GAP_MS = 2000;

/** Where the last run of typing began, and when its last key came. @type {{field: Element, at: number} | undefined} */
let typing;
/** When a letter that is no shortcut was last typed outside a field. */
let strayLetterAt = Number.NEGATIVE_INFINITY;
/** The approvals that `a` or `d` has signed. @type {Set<import("./answer.js").Answer>} */
const signedByKey = new Set();

/** Whether this key was meant for a text field that a redraw has taken away. @param {KeyboardEvent} event */
function isLeftOverTyping(event) {
  const field = document.activeElement;
  if (field && isTextField(field)) typing = { field, at: event.timeStamp };
  if (!typing || typing.field.isConnected || event.timeStamp - typing.at > TYPING_GAP_MS) return false;
  typing.at = event.timeStamp;
  return true;
}

/**
 * @param {1 | -1} step
 * @param {ScrollLogicalPosition} block Where on the screen the next card goes.
 */
function move(step, block = "start") {
  const all = findAll(CARD_OR_GAP);
  if (step < 0) all.reverse();
  const current = cardInView();
  // After a ruling, `j` goes to the next card whether or not the focus has been passed to it yet.
  const isOnIt = current?.contains(document.activeElement) && !(wasHandedFocus() && step > 0);
  acceptFocus();
  const onward = current ? all.slice(all.indexOf(current) + (isOnIt ? 1 : 0)) : findAll(CARD_OR_GAP);
  const next = onward.find((each) => each.matches(".fork"));
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block });
}

/**
 * Answers the approval in view, as a tap on its button would, and goes on to the next.
 * @param {string} label
 */
async function decide(label) {
  const card = cardInView();
  const button = card?.querySelector(`[data-act=decide][value=${label}]`);
  const answer = answerIn(button);
  if (!card || !button || answer?.stage !== "drafting") return;
  if (!card.contains(document.activeElement))
    return tell("Press j to take up a card. Then a allows it, and d denies it.", false);
  const fitsTheScreen = card.offsetHeight < innerHeight;
  if (!isInSight(button)) return button.scrollIntoView({ block: "nearest" });
  if (fitsTheScreen && find(".title", card).getBoundingClientRect().top < 0) return card.scrollIntoView();
  signedByKey.add(answer);
  await answer.decide(label);
  if (answer.canUndo && card.contains(document.activeElement)) move(1, "nearest");
}

function write() {
  const answer = answerIn(cardInView());
  answer?.unfold(true);
  answer?.wordsField.focus();
}

function undoLast() {
  const signed = allAnswers().filter((answer) => answer.canUndo);
  const last = signed.sort((one, other) => one.signedAt - other.signedAt).at(-1);
  last?.undo();
  if (last?.isQuick) last.form.closest("article")?.focus();
}

function filter() {
  document.getElementById("show-filters")?.setAttribute("aria-expanded", "true");
  document.getElementById("filter-q")?.focus();
}

function showHelp() {
  /** @type {HTMLDialogElement} */ (find("#keyboard")).showModal();
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  n: arrivals.show,
  a: () => decide("allow"),
  d: () => decide("deny"),
  w: write,
  u: undoLast,
  "/": filter,
  "?": showHelp,
};
for (let number = 1; number <= 8; number++) {
  SHORTCUTS[number] = () => {
    const answer = answerIn(cardInView());
    const pick = answer?.picks[number - 1];
    if (pick && answer.isQuick) return answer.arm(pick.value);
    pick?.focus();
    pick?.click();
  };
}

/** A letter that is no shortcut shows that the keys just before it were typing too. @param {KeyboardEvent} event */
function takeForTyping(event) {
  const justSigned = [...signedByKey].filter(
    (answer) => answer.canUndo && event.timeStamp - answer.signedAt < TYPING_GAP_MS,
  );
  signedByKey.clear();
  if (event.key !== " " || justSigned.length > 0) strayLetterAt = event.timeStamp;
  if (justSigned.length > 0) event.preventDefault();
  for (const answer of justSigned) {
    answer.undo();
    answer.fail("Not sent: that looked like typing.");
  }
}

/** @param {KeyboardEvent} event */
function takeShortcut(event) {
  if (!Object.hasOwn(SHORTCUTS, event.key)) {
    if (/^[\p{L} ]$/u.test(event.key)) takeForTyping(event);
    return;
  }
  event.preventDefault();
  // These two sign. A held key, or a sentence that was meant for another window, must not.
  const isAccident = event.repeat || event.timeStamp - strayLetterAt < TYPING_GAP_MS;
  if (!(isAccident && ["a", "d"].includes(event.key))) SHORTCUTS[event.key]?.();
}

/** @param {KeyboardEvent} event */
function pressed(event) {
  const focused = document.activeElement;
  const hasCtrl = event.ctrlKey || event.metaKey;
  if (isComposing(event) || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape" || hasCtrl) typing = undefined;
  else if (isLeftOverTyping(event)) return;
  // A held key must not sign one fork after another, nor undo what it has just signed.
  if (event.repeat && event.key === "Enter" && !isTextField(focused)) return event.preventDefault();
  if (event.key === "Enter" && hasCtrl) {
    const answer = answerIn(focused);
    if (!answer || focused?.closest(".tools")) return;
    event.preventDefault();
    // The reader may have scrolled on to another fork, or be pressing again for the one that has just left.
    if (answer !== answerIn(cardInView())) focused?.scrollIntoView({ block: "center" });
    else if (!wasHandedFocus()) void answer.sign();
    else if (answer.stage === "drafting") answer.fail("Not signed: this is the next fork. Press j to take it up.");
  } else if (isTextField(focused)) {
    if (event.key === "Escape") (focused?.closest("article") ?? find("#main")).focus({ preventScroll: true });
  } else if (!hasCtrl && !event.altKey && !focused?.matches("select")) {
    takeShortcut(event);
  }
}

export function start() {
  document.addEventListener("keydown", pressed);
  on("click", "#show-keys", showHelp);
}
