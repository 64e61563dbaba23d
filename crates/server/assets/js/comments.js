/** Lets a human comment on a line or a passage. A comment is part of the answer's draft from its first letter. */

import { answerIn } from "./answers.js";
import { find, findAll, isComposing, on, setText } from "./dom.js";
import { clipped, linesOf, seenIn, textOf } from "./lines.js";

const TEXT = ".takes-comments [data-on]";
/** Long enough to tell a click from the double click that selects a word. */
const DOUBLE_CLICK_MS = 250;

/** @typedef {{on: string, line: number, words: string, quote: string | null, seen: string}} Comment */

const dialog = /** @type {HTMLDialogElement} */ (find("#comment"));
const field = /** @type {HTMLTextAreaElement} */ (find("textarea", dialog));
const offer = find("#comment-on-selection");

/** @type {{answer: import("./answer.js").Answer, comment: Comment} | undefined} */
let editing;
/** The passage that the offer is about, kept since a tap on the offer clears the selection. @type {(() => void) | undefined} */
let commentOnSelection;
let clickTimer = 0;

/**
 * @param {Comment} one
 * @param {Comment} other
 */
function isOnTheSame(one, other) {
  return one.on === other.on && one.line === other.line && one.quote === other.quote && one.seen === other.seen;
}

/**
 * @param {import("./answer.js").Answer} answer
 * @param {Comment} comment
 */
function edit(answer, comment) {
  if (!answer.takesExtras) return;
  editing = { answer, comment };
  field.value = answer.draft.comments.find((other) => isOnTheSame(other, comment))?.words ?? "";
  setText(find("blockquote", dialog), comment.quote ?? comment.seen);
  dialog.showModal();
}

function keep() {
  if (!editing) return;
  const { answer, comment } = editing;
  const others = answer.draft.comments.filter((other) => !isOnTheSame(other, comment));
  const comments = field.value.trim() ? [...others, { ...comment, words: field.value }] : others;
  comments.sort((one, other) => one.on.localeCompare(other.on) || one.line - other.line);
  answer.enclose({ comments });
}

/**
 * @param {HTMLElement} piece Of the line.
 * @param {string} [passage]
 */
function commentOn(piece, passage) {
  const [answer, card, on] = [answerIn(piece), piece.closest("article"), textOf(piece)];
  if (!answer || !card || !on) return;
  const line = Number(piece.dataset.line);
  const seen = seenIn(linesOf(card, on).get(line) ?? []);
  // Prose has lost its Markdown on the page, and an edit's old line has gained a dash. The desk quotes those as written.
  const quote = passage ?? (piece.closest(".prose, .diff:not(.signed) > del") ? null : seen);
  edit(answer, { on, line, words: "", quote, seen });
}

/**
 * A line is as wide as its text, and a finger may land beside it.
 * @param {HTMLElement} text
 * @param {MouseEvent} tap
 */
function pieceAt(text, { target, clientY }) {
  const tapped = /** @type {HTMLElement} */ (target);
  const isLevel = (/** @type {Element} */ piece) =>
    [...piece.getClientRects()].some(({ top, bottom }) => top - 4 <= clientY && clientY <= bottom + 4);
  return (
    /** @type {HTMLElement | null} */ (tapped.closest("[data-line]")) ?? findAll("[data-line]", text).find(isLevel)
  );
}

/**
 * @param {HTMLElement} text
 * @param {Event} event
 */
function tapped(text, event) {
  const tap = /** @type {PointerEvent} */ (event);
  clearTimeout(clickTimer);
  if (/** @type {Element} */ (tap.target).closest("a, button, summary")) return;
  // A text may be inside an option, which the tap would pick.
  tap.preventDefault();
  const piece = pieceAt(text, tap);
  if (!piece || tap.detail > 1 || !getSelection()?.isCollapsed) return;
  // A phone raises its keyboard only during the tap itself.
  if (tap.pointerType === "mouse") clickTimer = setTimeout(() => commentOn(piece), DOUBLE_CLICK_MS);
  else commentOn(piece);
}

function noteSelection() {
  const selection = getSelection();
  const range = selection?.rangeCount && !selection.isCollapsed ? selection.getRangeAt(0) : undefined;
  const start = range?.startContainer instanceof Element ? range.startContainer : range?.startContainer.parentElement;
  const text = start?.closest(TEXT);
  const passage = clipped(selection?.toString().trim() ?? "");
  const piece =
    text && passage ? findAll("[data-line]", text).find((piece) => range?.intersectsNode(piece)) : undefined;
  if (piece) commentOnSelection = () => commentOn(piece, passage);
  offer.hidden = !piece;
}

/** The first piece of each line in a card. @param {Element} card */
function stops(card) {
  const pieces = findAll("[data-on] [data-line]", card).filter((piece) => piece.checkVisibility());
  return pieces.filter((piece, at) => piece.dataset.line !== pieces[at - 1]?.dataset.line);
}

/** @param {HTMLElement | undefined} piece */
function focusOn(piece) {
  piece?.setAttribute("tabindex", "-1");
  piece?.focus();
}

/**
 * @param {HTMLElement} piece
 * @param {KeyboardEvent} event
 */
function pressedOnALine(piece, event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.target !== piece || event.ctrlKey || event.metaKey || !(step || event.key === "Enter")) return;
  event.preventDefault();
  if (!step) return commentOn(piece);
  const all = stops(piece.closest("article") ?? piece);
  focusOn(all[all.indexOf(piece) + step]);
}

/** For the keyboard: the arrows then go from line to line, and Enter comments. @param {Element | null | undefined} card */
export function goToTheLines(card) {
  if (!card?.matches(".takes-comments")) return;
  const all = stops(card);
  focusOn(all.find((piece) => piece.getBoundingClientRect().top >= 0) ?? all[0]);
}

export function start() {
  on("click", TEXT, tapped);
  on("click", "[data-comment]", (button) => {
    const answer = answerIn(button);
    const comment = answer?.draft.comments[Number(button.dataset.comment)];
    if (answer && comment) edit(answer, comment);
  });
  on("click", ".invitation", (button) => goToTheLines(button.closest("article")));
  on("keydown", `${TEXT} [data-line]`, (piece, event) => pressedOnALine(piece, /** @type {KeyboardEvent} */ (event)));
  document.addEventListener("selectionchange", noteSelection);
  offer.addEventListener("pointerdown", (event) => event.preventDefault());
  offer.addEventListener("click", () => {
    commentOnSelection?.();
    offer.hidden = true;
  });
  field.addEventListener("input", keep);
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || isComposing(event)) return;
    // The same keys sign an answer, once the dialog has closed.
    event.stopPropagation();
    dialog.close();
  });
  on("click", "#remove-comment", () => {
    field.value = "";
    keep();
    dialog.close();
  });
  dialog.addEventListener("close", () => {
    // The next comment may have been begun before this event came.
    if (dialog.open) return;
    editing = undefined;
    field.value = "";
  });
}
