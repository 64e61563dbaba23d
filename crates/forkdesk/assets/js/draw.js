/** Puts a new view on the page without moving, clearing or unfocusing what she is working in. */

import { Idiomorph } from "../vendor/idiomorph.js";
import { find, findAll, isTextField } from "./dom.js";
import { paintTimes } from "./time.js";

/** The fragment with the text field that has focus. */
export function typingIn() {
  return isTextField(document.activeElement) ? document.activeElement?.closest("[data-stamp]") : null;
}

/**
 * While she types, her card keeps its place among the others, since moving a node ends an IME composition.
 * @param {DocumentFragment} next
 * @param {Element} card
 */
function keepOrder(next, card) {
  const siblings = [...(next.getElementById(card.id)?.parentElement?.children ?? [])];
  const current = [...(card.parentElement?.children ?? [])].map((sibling) => sibling.id);
  const known = siblings.filter((sibling) => sibling.id && current.includes(sibling.id));
  const sorted = known.toSorted((a, b) => current.indexOf(a.id) - current.indexOf(b.id));
  const ordered = siblings.map((sibling) => (known.includes(sibling) ? (sorted.shift() ?? sibling) : sibling));
  siblings[0]?.parentElement?.replaceChildren(...ordered);
}

/** What must stay where it is on the screen: the field that she types in, the control that she points at, or the first card. */
function anchor() {
  /** @param {Element} element */
  const isInSight = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  const candidates = ["#view textarea:focus", "#view .answer:hover", "#view .answer :focus"].map((selector) =>
    document.querySelector(selector),
  );
  const held = candidates.find((candidate) => candidate && isInSight(candidate));
  if (held) return held;
  return scrollY > 0 ? findAll("#view [data-stamp]").find(isInSight) : undefined;
}

/**
 * @param {Node} current
 * @param {Node} next
 */
function mayRedraw(current, next) {
  if (!(current instanceof Element && next instanceof Element)) return true;
  return !(next.hasAttribute("data-kept") || current.hasAttribute("data-own"));
}

/** @param {string} html */
export function draw(html) {
  const next = document.createElement("template");
  next.innerHTML = html;
  const card = typingIn();
  if (card) keepOrder(next.content, card);
  const steady = anchor();
  const before = steady?.getBoundingClientRect().top ?? 0;

  Idiomorph.morph(find("#view"), [...next.content.childNodes], {
    morphStyle: "innerHTML",
    callbacks: {
      beforeNodeMorphed: mayRedraw,
      // Only she opens and closes things.
      beforeAttributeUpdated: (name) => name !== "open" && name !== "aria-expanded",
    },
  });
  paintTimes();
  document.dispatchEvent(new Event("drawn"));
  if (steady?.isConnected) scrollBy({ top: steady.getBoundingClientRect().top - before, behavior: "instant" });
}
