/** Keyboard shortcuts. The dialog in the page's shell lists them. */

import { acceptFocus, allAnswers, answerIn, wasHandedFocus } from "./answers.js";
import * as arrivals from "./arrivals.js";
import { find, findAll, isComposing, isTextField, on } from "./dom.js";
import { cardInView } from "./presenter.js";
import { CARD_OR_GAP } from "./steady.js";

/** Keys that come closer together than this are one run of typing. */
const TYPING_GAP_MS = 2000;

/** Where the last run of typing began, and when its last key came. @type {{field: Element, at: number} | undefined} */
let typing;

/** Whether this key was meant for a text field that a redraw has taken away. @param {KeyboardEvent} event */
function isLeftOverTyping(event) {
  const field = document.activeElement;
  if (field && isTextField(field)) typing = { field, at: event.timeStamp };
  if (!typing || typing.field.isConnected || event.timeStamp - typing.at > TYPING_GAP_MS) return false;
  typing.at = event.timeStamp;
  return true;
}

/** @param {1 | -1} step */
function move(step) {
  const all = findAll(CARD_OR_GAP);
  if (step < 0) all.reverse();
  const current = cardInView();
  // After a ruling, `j` goes to the next card whether or not the focus has been passed to it yet.
  const isOnIt = current?.contains(document.activeElement) && !(wasHandedFocus() && step > 0);
  acceptFocus();
  const onward = current ? all.slice(all.indexOf(current) + (isOnIt ? 1 : 0)) : findAll(CARD_OR_GAP);
  const next = onward.find((each) => each.matches(".fork"));
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "start" });
}

function showHelp() {
  /** @type {HTMLDialogElement} */ (find("#keyboard")).showModal();
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  n: arrivals.show,
  w: () => answerIn(cardInView())?.wordsField.focus(),
  u: () =>
    allAnswers()
      .findLast((answer) => answer.stage === "signed")
      ?.undo(),
  "/": () => document.getElementById("filter-q")?.focus(),
  "?": showHelp,
};
for (let number = 1; number <= 8; number++) {
  SHORTCUTS[number] = () => {
    const pick = answerIn(cardInView())?.picks[number - 1];
    pick?.focus();
    pick?.click();
  };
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
  } else if (!hasCtrl && !event.altKey && !focused?.matches("select") && Object.hasOwn(SHORTCUTS, event.key)) {
    event.preventDefault();
    SHORTCUTS[event.key]?.();
  }
}

export function start() {
  document.addEventListener("keydown", pressed);
  on("click", "#show-keys", showHelp);
}
