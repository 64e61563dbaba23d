/** The numbered lines of a card's texts, and the comments that stand under them. */

import { findAll } from "./dom.js";
import { commentButton } from "./enclosed.js";

const QUOTE_CHARACTERS = 2000;

/** @typedef {import("./comments.js").Comment} Comment */

/** @param {string} text */
export function clipped(text) {
  return [...text].slice(0, QUOTE_CHARACTERS).join("");
}

/** @param {Element} piece */
export function textOf(piece) {
  return /** @type {HTMLElement | null} */ (piece.closest("[data-on]"))?.dataset.on;
}

/**
 * The pieces of each line of one of a card's texts, by the line's number.
 * @param {Element} card
 * @param {string} on
 */
export function linesOf(card, on) {
  /** @type {Map<number, HTMLElement[]>} */
  const lines = new Map();
  for (const piece of findAll(`[data-on="${CSS.escape(on)}"] [data-line]`, card)) {
    const line = Number(piece.dataset.line);
    lines.set(line, [...(lines.get(line) ?? []), piece]);
  }
  return lines;
}

/** What a line says on the page. @param {HTMLElement[]} pieces */
export function seenIn(pieces) {
  const text = pieces.map((piece) => piece.textContent).join(pieces[0]?.closest("td, th") ? " " : "");
  const isRemoved = pieces[0]?.matches(".diff:not(.signed) > del");
  return clipped(`${isRemoved ? "- " : ""}${text.trimEnd()}`);
}

/**
 * @param {Element} card
 * @param {Comment[]} comments
 */
export function paintComments(card, comments) {
  const state = JSON.stringify(comments);
  const placed = findAll("[data-on] .draft-comment", card);
  if (placed.length === comments.length && placed.every((button) => button.dataset.painted === state)) return;
  for (const button of placed) button.remove();
  for (const piece of findAll(".commented", card)) piece.classList.remove("commented");
  const texts = new Map([...new Set(comments.map(({ on }) => on))].map((on) => [on, linesOf(card, on)]));
  for (const [index, comment] of comments.entries()) {
    const pieces = texts.get(comment.on)?.get(comment.line) ?? [];
    // After a revision, the line with this number may be another.
    if (pieces.length === 0 || seenIn(pieces) !== comment.seen) continue;
    for (const piece of pieces) piece.classList.add("commented");
    const button = commentButton(comment, index);
    button.dataset.painted = state;
    const last = pieces.at(-1);
    (last?.closest("a") ?? last)?.after(button);
  }
}

/**
 * Finds each comment's line again in a revised fork. One whose line has gone joins the words, under what it quoted.
 * @param {Element} card
 * @param {{comments: Comment[], words: string}} draft
 */
export function followRevision(card, draft) {
  const comments = [];
  const words = draft.words ? [draft.words] : [];
  for (const comment of draft.comments) {
    const same = [...linesOf(card, comment.on)].filter(([, pieces]) => seenIn(pieces) === comment.seen);
    const distance = (/** @type {number} */ line) => Math.abs(line - comment.line);
    const [line] = same.map(([line]) => line).sort((one, other) => distance(one) - distance(other));
    if (line) comments.push({ ...comment, line });
    else words.push(`On “${comment.quote ?? comment.seen}”: ${comment.words}`);
  }
  return { comments, words: words.join("\n\n") };
}
