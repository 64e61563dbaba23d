/** New forks never push in among the cards on the screen, so a button says when there are some out of sight. */

import { findAll, isInSight, setText } from "./dom.js";
import { tidyAndShow } from "./draw.js";
import { deafen } from "./steady.js";

const button = Object.assign(document.createElement("button"), { id: "arrivals", type: "button", hidden: true });

/** The ids of the cards that the page has had. @type {Set<string>} */
const known = new Set();
/** The ids of those that came unasked, and have not been in sight. @type {Set<string>} */
const unseen = new Set();

/** @param {boolean} isAskedFor Cards that a filter or a first view brings are no news. */
export function note(isAskedFor) {
  for (const { id } of findAll("article.fork")) {
    if (!known.has(id) && !isAskedFor) unseen.add(id);
    known.add(id);
  }
  paint();
}

function unseenCards() {
  return findAll("article.fork").filter((card) => unseen.has(card.id));
}

/** @param {Element} card */
function isBlocked(card) {
  return card.querySelector(".byline .blocked") !== null;
}

function paint() {
  for (const card of unseenCards()) if (!document.hidden && isInSight(card)) unseen.delete(card.id);
  const cards = unseenCards();
  const blocked = cards.filter(isBlocked).length;
  setText(
    button,
    `${cards.length} new ${cards.length === 1 ? "fork" : "forks"}${blocked ? `, ${blocked} blocked` : ""}`,
  );
  const wasHidden = button.hidden;
  button.hidden = cards.length === 0;
  if (wasHidden && !button.hidden) deafen(button);
}

/** Goes to the most urgent of them. */
export function show() {
  const cards = unseenCards();
  unseen.clear();
  tidyAndShow(cards.find(isBlocked) ?? cards[0]);
  paint();
}

export function start() {
  document.querySelector("#main")?.prepend(button);
  button.addEventListener("click", show);
  for (const type of ["scroll", "placed", "visibilitychange"]) document.addEventListener(type, paint);
}
