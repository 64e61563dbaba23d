/** Puts a new view on the page without moving, clearing or unfocusing what the reader is looking at. */

import { Idiomorph } from "../vendor/idiomorph.js";
import { arrange, describeGaps, nameBlocks } from "./arrange.js";
import { find, findAll, isInSight, on } from "./dom.js";
import * as steady from "./steady.js";
import { paintTimes } from "./time.js";

/** Changing the page in mid-scroll would stop a phone's glide. */
const SCROLL_REST_MS = 200;
/** Long enough to see that the last card has gone, before another can take its place. */
const LAST_GAP_MS = 4000;

/** Attributes that follow what the reader does, of which the desk knows nothing. */
const READERS_OWN = ["open", "aria-expanded", "aria-busy", "data-read", "data-pinned", "style"];

let latest = "";
/** Whether the page is in another order than the desk gave it. */
let isRearranged = false;
let lastGapTimer = 0;

/**
 * @param {Node} current
 * @param {Node} next
 */
function mayRedraw(current, next) {
  if (!(current instanceof HTMLElement && next instanceof HTMLElement)) return true;
  if (next.matches(".gap:not([data-kept])")) return true;
  const isSame = next.dataset.stamp !== undefined && next.dataset.stamp === current.dataset.stamp;
  return !(isSame || next.matches("[data-kept]") || current.matches("[data-own], [data-typed]"));
}

/** @param {DocumentFragment} view */
function orderOf(view) {
  return findAll("[id]", view)
    .map((element) => element.id)
    .join();
}

/**
 * @param {string} html
 * @param {boolean} isAskedFor Whether the reader asked for this change, so that things may move.
 * @param {() => void} [beside] Other changes to the page, to be made as steadily.
 */
export function draw(html, isAskedFor, beside) {
  latest = html;
  const template = document.createElement("template");
  template.innerHTML = html;
  const next = template.content;
  const held = isAskedFor ? new Map() : steady.heldBlocks();
  nameBlocks(next);
  const order = orderOf(next);
  arrange(next, held);
  isRearranged = orderOf(next) !== order;

  steady.steadily(() => {
    beside?.();
    Idiomorph.morph(find("#view"), [...next.childNodes], {
      morphStyle: "innerHTML",
      callbacks: {
        beforeNodeMorphed: mayRedraw,
        beforeAttributeUpdated: (name) => !READERS_OWN.includes(name),
      },
    });
    paintTimes();
    describeGaps();
    document.dispatchEvent(new Event("drawn"));
  }, held);
  closeLastGapSoon();
}

/** With no card left there is nothing to sign by mistake, so the gaps need not wait for the reader. */
function closeLastGapSoon() {
  if (document.querySelector(".gap.left") && !document.querySelector("article.fork")) {
    lastGapTimer ||= setTimeout(() => draw(latest, true), LAST_GAP_MS);
  } else {
    clearTimeout(lastGapTimer);
    lastGapTimer = 0;
  }
}

/** @param {boolean} isAskedFor If not, only what is off the screen is put right. */
function tidy(isAskedFor) {
  if (isRearranged || document.querySelector("[data-pinned]")) draw(latest, isAskedFor);
}

/**
 * Puts the whole page in the desk's order, and takes the reader to a card.
 * @param {HTMLElement | undefined} card
 */
export function tidyAndShow(card) {
  tidy(true);
  if (!card?.isConnected) return;
  const { top } = card.getBoundingClientRect();
  if (!isInSight(card) || top < 0 || top > innerHeight / 2) card.scrollIntoView({ block: "start" });
  card.focus({ preventScroll: true });
}

export function start() {
  steady.start();
  let scrollTimer = 0;
  addEventListener("scroll", () => {
    clearTimeout(scrollTimer);
    scrollTimer = setTimeout(() => tidy(false), SCROLL_REST_MS);
  });
  let width = innerWidth;
  addEventListener("resize", () => {
    // A phone changes its height as it scrolls, and for its keyboard.
    if (innerWidth !== width) tidy(true);
    width = innerWidth;
  });
  document.addEventListener("visibilitychange", () => document.hidden && tidy(true));
  on("click", "[data-close-gap]", (button) => {
    const all = findAll(steady.CARD_OR_GAP);
    const later = all.slice(all.findIndex((each) => each.contains(button)));
    tidyAndShow([...later, ...all].find((each) => each.matches(".fork")));
  });
}
