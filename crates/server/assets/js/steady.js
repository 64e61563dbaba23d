/**
 * Keeps what is on the screen where it is, unless the reader moves it.
 *
 * Everything from the top of the screen down to the last card in sight is *held*. A change is made in full, and then
 * each held block is put back where it was: the first by scrolling, and the others by pinning the height of the block
 * above. A block that is pinned shorter than its content is *cut*, and a new part that would push the rest of its block
 * out of sight is *withheld*. Both open when the reader touches the card. Pins are worked out afresh for each change,
 * so none outlasts its time on the screen.
 */

import { find, findAll, isInSight, isTextField, on } from "./dom.js";

/** A card, or the gap that one has left. */
export const CARD_OR_GAP = "article.fork, .gap.left";
const BLANK_GAP = ".gap:not(.left)";
const BLOCKS = `#view > *, #view > section > *, .fork > :not(form), .fork > form > :not(.controls), .fork .controls > *`;
/** The parts that a change puts in ahead of what a card already says. */
const INSERTS = ".changes[open], .reconsider";
/** What keeps some of a card's text out of sight. fork.css has the same selector. */
const HIDING = ":is(.brief, .choices)[data-pinned=cut], [data-pinned=withheld]";
/** Long enough for a tap that was already on its way to miss. */
const DEAF_MS = 400;
/** Longer, for a button that now does something else, such as undoing what its first tap did. */
const DOUBLE_TAP_MS = 800;
const SLACK_PX = 0.5;

const main = find("#main");
let isChanging = false;

/** The blocks that are held now, each with its place on the screen. */
export function heldBlocks() {
  const last = document.hidden ? undefined : findAll(CARD_OR_GAP).findLast(showsSomething);
  const end = last?.getBoundingClientRect().bottom ?? Number.NEGATIVE_INFINITY;
  const held = findAll(BLOCKS).filter((block) => showsSomething(block) && topOf(block) < end - SLACK_PX);
  return new Map(held.map((block) => [block, block.getBoundingClientRect()]));
}

/** The space at the foot of a card does not count. @param {Element} block */
function showsSomething(block) {
  if (!isInSight(block)) return false;
  const card = block.matches(".fork") ? block : block.querySelector(":scope > .fork");
  return (card?.lastElementChild?.getBoundingClientRect().bottom ?? 1) > 0;
}

/**
 * Makes a change that the reader did not ask for, so that nothing held moves.
 * @param {() => void} change
 * @param {Map<HTMLElement, DOMRect>} [held] With none held, only the reader's place on the page is kept.
 */
export function steadily(change, held) {
  if (isChanging) return change();
  const before = held ?? heldBlocks();
  const landmarks = landmarksFor(before).map((element) => ({
    element,
    top: topOf(element),
    text: element.textContent,
  }));
  const targets = new Map(tapTargets().map((target) => [target, aimOf(target)]));
  const shownInserts = findAll(INSERTS).filter((insert) => insert.offsetParent);
  const isOpening = document.getElementById("opening") !== null;
  // A page that shrinks would otherwise drag the screen up with it.
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  isChanging = true;
  try {
    change();
  } finally {
    isChanging = false;
  }
  for (const block of findAll("[data-pinned]")) unpin(block);
  main.style.paddingTop = "";
  for (const [block, { height }] of before) if (block.matches(".gap")) pin(block, height, 0);
  for (const insert of findAll(INSERTS)) {
    const block = /** @type {HTMLElement} */ (insert.parentElement);
    if (before.has(block) && !shownInserts.includes(insert)) insert.dataset.pinned = "withheld";
  }

  const present = landmarks.filter(({ element }) => element.isConnected && !element.matches(BLANK_GAP));
  const landmark = present.find(({ element, text }) => !element.matches(".brief > *") || element.textContent === text);
  if (landmark) scrollToKeep(landmark.element, landmark.top, before.size > 0);
  if (before.size > 0) putBack(before);
  else document.body.style.minHeight = "";
  if (!isOpening) deafenMoved(targets);
  document.dispatchEvent(new Event("placed"));
}

/** @param {Element} element */
function topOf(element) {
  return element.getBoundingClientRect().top;
}

/**
 * What to scroll by, best first.
 * @param {Map<HTMLElement, DOMRect>} held
 * @returns {Element[]}
 */
function landmarksFor(held) {
  if (held.size === 0) {
    const field = isTextField(document.activeElement) ? findAll("#view :focus") : [];
    return [...field, ...(scrollY > 0 ? findAll("#view [data-stamp]") : [])].filter(isInSight);
  }
  // A card may change above the screen's edge, so its first line in sight comes before the card itself.
  const innermost = innermostOf([...held.keys()]);
  const [first] = innermost;
  const lines = first?.matches(".brief") && topOf(first) < 0 ? findAll(":scope > *", first).filter(isInSight) : [];
  // If a card leaves, the gap has only the place of the card's slot to go by.
  return [...lines, ...innermost.flatMap((block) => [block, block.closest("[data-stamp]") ?? block])];
}

/** @param {HTMLElement[]} blocks In the order of the page. */
function innermostOf(blocks) {
  return blocks.filter((block, index) => !block.contains(blocks[index + 1] ?? null));
}

/**
 * @param {Element} element
 * @param {number} top
 * @param {boolean} mayPad Whether to add space above the view when there is nothing left to scroll.
 */
function scrollToKeep(element, top, mayPad) {
  const wanted = scrollY + topOf(element) - top;
  if (Math.abs(wanted - scrollY) < SLACK_PX) return;
  document.body.style.minHeight = `${Math.max(0, wanted) + innerHeight}px`;
  scrollTo({ top: wanted, behavior: "instant" });
  if (wanted < 0 && mayPad) main.style.paddingTop = `${-wanted}px`;
}

/**
 * Pins heights so that each held block after the first is where it was.
 * @param {Map<HTMLElement, DOMRect>} before
 */
function putBack(before) {
  const blocks = innermostOf(findAll(BLOCKS).filter((block) => block.offsetParent));
  const natural = new Map(blocks.map((block) => [block, block.getBoundingClientRect().height]));
  /** @type {HTMLElement[]} The last block that is in its place, and the new ones after it. The nearest comes first. */
  let above = [];
  for (const block of blocks) {
    const mark = markOf(block, before);
    const box = before.get(mark);
    if (box && !block.matches(BLANK_GAP)) {
      for (const earlier of above) resizeUntil(earlier, () => topOf(mark) - box.top, natural.get(earlier) ?? 0);
      above = [block];
    } else if (above.length > 0) above.unshift(block);
  }
}

/**
 * A card that has come back to its gap has all new parts, so its first part goes by the gap's place.
 * @param {HTMLElement} block
 * @param {Map<HTMLElement, DOMRect>} before
 */
function markOf(block, before) {
  const slot = block.matches(".fork > :first-child") ? block.parentElement?.parentElement : null;
  const hasHeldParts = slot && findAll(BLOCKS, slot).some((part) => before.has(part));
  return slot && !hasHeldParts ? slot : block;
}

/**
 * @param {HTMLElement} block
 * @param {() => number} excess How much too tall it is.
 * @param {number} natural
 */
function resizeUntil(block, excess, natural) {
  // A set height stops margins from collapsing, so the first try can miss.
  for (let tries = 0; tries < 3 && Math.abs(excess()) > SLACK_PX; tries++)
    pin(block, Math.max(0, block.getBoundingClientRect().height - excess()), natural);
}

/**
 * @param {HTMLElement} block
 * @param {number} height
 * @param {number} natural
 */
function pin(block, height, natural) {
  block.style.height = `${height}px`;
  block.dataset.pinned = height < natural - 2 && !block.matches(".gap") ? "cut" : "padded";
}

/** @param {HTMLElement} block */
function unpin(block) {
  Object.assign(block.style, { height: "", minHeight: "" });
  delete block.dataset.pinned;
}

function tapTargets() {
  return findAll("article.fork .answer .actions, #view form[data-op], a.session, [data-close-gap]").filter(isInSight);
}

/** Where a target is, and what it does. A redraw can put another act in the same element. @param {HTMLElement} target */
function aimOf(target) {
  const { top, left } = target.getBoundingClientRect();
  return { top, left, act: `${target.dataset.op} ${target.dataset.input}` };
}

/**
 * What is not held can still arrive or move under a finger, so for a moment it ignores taps.
 * @param {Map<HTMLElement, ReturnType<typeof aimOf>>} before
 */
function deafenMoved(before) {
  for (const target of tapTargets()) {
    const was = before.get(target);
    const is = aimOf(target);
    const hasStayed = was && Math.abs(is.top - was.top) < 2 && Math.abs(is.left - was.left) < 2;
    if (was && was.act !== is.act) deafen(target, DOUBLE_TAP_MS);
    else if (!hasStayed) deafen(target.closest(".answer") ?? target);
  }
}

/** @param {Element} element */
export function deafen(element, milliseconds = DEAF_MS) {
  element.animate({ pointerEvents: ["none", "none"] }, milliseconds);
}

/**
 * Lets blocks grow again, keeping what the reader touched where it is.
 * @param {HTMLElement[]} blocks
 * @param {Element} touched
 */
function release(blocks, touched) {
  const top = topOf(touched);
  for (const block of blocks) {
    Object.assign(block.style, { minHeight: block.style.height || block.style.minHeight, height: "" });
    block.dataset.pinned = "padded";
  }
  if (blocks.length > 0) scrollToKeep(touched, top, false);
}

/**
 * Shows the whole of a card. Returns whether any of what it says was out of sight.
 * @param {Element} touched Something in the card.
 */
export function reveal(touched) {
  const card = touched.closest("article.fork");
  if (!card) return false;
  const wasCut = Boolean(card.querySelector(HIDING));
  release(findAll("[data-pinned]", card), touched);
  return wasCut;
}

/**
 * Scrolls to what is new in a card: a revision that is still to be read, or else the last thing that it says.
 * @param {Element} part Something in the card.
 */
export function scrollToChange(part) {
  const card = part.closest("article.fork");
  const revision = card?.querySelector(".moved:not([hidden])") && card.querySelector(".changes[open]");
  (revision ?? card?.querySelector(".brief > :last-child"))?.scrollIntoView({ block: "nearest" });
}

export function start() {
  on("click", "article.fork", (card, { target }) => {
    // The buttons of an answer decide for themselves.
    if (!(target instanceof Element) || target.closest("[data-act]")) return;
    const control = target.closest("label, summary, button, input, textarea, select");
    if (reveal(control ?? card) && !control) scrollToChange(card);
  });
  on("input", ".fork [data-pinned]", (block, { target }) => release([block], /** @type {Element} */ (target)));
  on("keyup", ".fork [data-pinned=cut] :focus", reveal);
}
