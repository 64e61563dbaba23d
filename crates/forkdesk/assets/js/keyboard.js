/** Keyboard shortcuts. The dialog in the page's shell lists them. */

import { allAnswers, answerIn } from "./answers.js";
import { find, findAll, isComposing, isTextField, on } from "./dom.js";
import { cardInView } from "./presenter.js";

/** @param {number} step */
function move(step) {
  const cards = findAll("article.fork");
  const current = cardInView();
  const isOnIt = current?.contains(document.activeElement);
  const next = current ? cards[cards.indexOf(current) + (isOnIt ? step : 0)] : cards[0];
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
  if (isComposing(event) || document.querySelector("dialog[open]")) return;
  // A held key must not sign one fork after another, nor undo what it has just signed.
  if (event.repeat && event.key === "Enter" && !isTextField(focused)) return event.preventDefault();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    const answer = answerIn(focused);
    if (!answer || focused?.closest(".tools")) return;
    event.preventDefault();
    // She may have scrolled on to another fork.
    if (answer === answerIn(cardInView())) void answer.sign();
    else focused?.scrollIntoView({ block: "center" });
  } else if (isTextField(focused)) {
    if (event.key === "Escape") (focused?.closest("article") ?? find("#main")).focus({ preventScroll: true });
  } else if (
    !event.ctrlKey &&
    !event.metaKey &&
    !event.altKey &&
    !focused?.matches("select") &&
    Object.hasOwn(SHORTCUTS, event.key)
  ) {
    event.preventDefault();
    SHORTCUTS[event.key]?.();
  }
}

export function start() {
  document.addEventListener("keydown", pressed);
  on("click", "#show-keys", showHelp);
}
