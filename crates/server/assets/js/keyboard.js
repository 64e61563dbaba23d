/** Keyboard shortcuts. The dialog in the page's shell lists them. */

import { acceptFocus, allAnswers, answerIn, wasHandedFocus } from "./answers.js";
import * as arrivals from "./arrivals.js";
import { goToTheLines } from "./comments.js";
import { find, findAll, isComposing, isInSight, isTextField, on } from "./dom.js";
import { tell } from "./forms.js";
import { cardInView } from "./presenter.js";
import { CARD_OR_GAP } from "./steady.js";

/** Keys that come closer together than this are one run of typing. */
const TYPING_GAP_MS = 2000;
/** Nobody reads a call in less. */
const FASTEST_READING_MS = 150;
/** A space or a punctuation mark that comes this soon after a key ends a word. */
const AFTERTHOUGHT_MS = 500;

/** Where the last run of typing began, and when its last key came. @type {{field: Element, at: number} | undefined} */
let typing;
/** When something was last typed outside a field. */
let typedAt = Number.NEGATIVE_INFINITY;
/** When `a` or `d` last answered an approval. */
let answeredAt = Number.NEGATIVE_INFINITY;
/** The approvals that those keys have answered, and when. @type {Map<import("./answer.js").Answer, number>} */
const answeredByKey = new Map();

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
  answeredAt = performance.now();
  answeredByKey.set(answer, answeredAt);
  await answer.decide(label);
  if (answer.canUndo && card.contains(document.activeElement)) move(1, "nearest");
}

function write() {
  const answer = answerIn(cardInView());
  answer?.unfold(true);
  (answer?.wordsField ?? findAll("#tell textarea")[0])?.focus();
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
  c: () => goToTheLines(cardInView()),
  G: () => answerIn(cardInView())?.guidelineTicks[0]?.click(),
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

/** Whether a key shows that those just before it were typing, and no commands. @param {KeyboardEvent} event */
function isTyping({ key, timeStamp }) {
  const sinceAnswer = timeStamp - answeredAt;
  if (["a", "d"].includes(key)) return sinceAnswer < FASTEST_READING_MS || timeStamp - typedAt < TYPING_GAP_MS;
  if (["w", "c"].includes(key) && timeStamp - typedAt < TYPING_GAP_MS) return true;
  const isPrinted = key.length === 1 || key === "Enter";
  if (["?", "/", " ", "Enter"].includes(key)) return sinceAnswer < AFTERTHOUGHT_MS;
  return isPrinted && !Object.hasOwn(SHORTCUTS, key);
}

/** Takes back what `a` and `d` have just done. @param {KeyboardEvent} event */
function takeForTyping(event) {
  typedAt = event.timeStamp;
  const recent = [...answeredByKey].filter(([, at]) => event.timeStamp - at < TYPING_GAP_MS);
  answeredByKey.clear();
  if (recent.length > 0) event.preventDefault();
  for (const [answer] of recent) {
    if (!answer.canUndo && !answer.armed) continue;
    answer.undo();
    answer.fail("Not sent: that looked like typing.");
  }
}

/** @param {KeyboardEvent} event */
function takeShortcut(event) {
  // A held key must not sign one call after another.
  if (event.repeat && ["a", "d"].includes(event.key)) return;
  if (isTyping(event)) return takeForTyping(event);
  if (!Object.hasOwn(SHORTCUTS, event.key)) return;
  event.preventDefault();
  SHORTCUTS[event.key]?.();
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
    const instruction = focused?.closest("#tell");
    if (instruction instanceof HTMLFormElement && !event.repeat) return instruction.requestSubmit();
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
