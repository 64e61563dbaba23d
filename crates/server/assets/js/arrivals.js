/** A fork that is new or newly blocked never pushes in among the cards in sight, so a button says that it is there. */

import { find, findAll, isInSight, setText } from "./dom.js";
import { tidyAndShow } from "./draw.js";
import { deafen } from "./steady.js";

const button = Object.assign(document.createElement("button"), { id: "arrivals", type: "button", hidden: true });

/** The ids of the cards that the page has had. @type {Set<string>} */
const known = new Set();
/** The ids of those that came unasked, and have not been in sight. @type {Set<string>} */
const unseen = new Set();
/** The ids of the cards that were blocked in the last view. @type {Set<string>} */
const wasBlocked = new Set();
/** The ids of those that became blocked out of sight, and may have gone above the screen. @type {Set<string>} */
const newlyBlocked = new Set();

/** @param {boolean} isAskedFor Cards that a filter or a first view brings are no news. */
export function note(isAskedFor) {
  for (const card of findAll("article.fork")) {
    const { id } = card;
    if (!known.has(id) && !isAskedFor) unseen.add(id);
    known.add(id);
    if (isBlocked(card)) {
      if (!wasBlocked.has(id) && !isAskedFor) newlyBlocked.add(id);
      wasBlocked.add(id);
    } else {
      wasBlocked.delete(id);
      newlyBlocked.delete(id);
    }
  }
  paint();
}

function unseenCards() {
  return findAll("article.fork").filter((card) => unseen.has(card.id) || newlyBlocked.has(card.id));
}

/** @param {Element} card */
function isBlocked(card) {
  return card.querySelector(".byline .blocked") !== null;
}

/** @param {HTMLElement} card */
function markSeen({ id }) {
  unseen.delete(id);
  newlyBlocked.delete(id);
}

/** @param {HTMLElement[]} cards */
function describe(cards) {
  const arrived = cards.filter((card) => unseen.has(card.id)).length;
  const blocked = cards.filter(isBlocked).length;
  if (arrived === 0) return `${blocked} ${blocked === 1 ? "fork" : "forks"} now blocked`;
  return `${arrived} new ${arrived === 1 ? "fork" : "forks"}${blocked ? `, ${blocked} blocked` : ""}`;
}

function paint() {
  for (const card of unseenCards()) if (!document.hidden && isInSight(card)) markSeen(card);
  const cards = unseenCards();
  setText(button, describe(cards));
  const wasHidden = button.hidden;
  button.hidden = cards.length === 0;
  if (wasHidden && !button.hidden) deafen(button);
}

/** Goes to the most urgent of them. */
export function show() {
  const cards = unseenCards();
  unseen.clear();
  newlyBlocked.clear();
  tidyAndShow(cards.find(isBlocked) ?? cards[0]);
  paint();
}

export function start() {
  find("#news").prepend(button);
  button.addEventListener("click", show);
  for (const type of ["scroll", "placed", "visibilitychange"]) document.addEventListener(type, paint);
}
