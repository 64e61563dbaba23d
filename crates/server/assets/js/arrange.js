/**
 * Rearranges a new view, before it is drawn, so that the held blocks keep their order and have nothing between them.
 *
 * A held block that the view lacks leaves a gap. Whatever belongs among the held blocks goes after them instead. Off
 * the screen the desk's own order stands, so the page comes right by itself as the reader scrolls.
 */

import { find, findAll, setText } from "./dom.js";

/**
 * Gives every block an id, so that it can be known again in the next view.
 * @param {ParentNode} container
 * @param {string} name
 */
export function nameBlocks(container, name = "view") {
  const unnamed = [...container.children].filter((block) => !block.id);
  for (const [index, block] of unnamed.entries()) {
    const number = unnamed.slice(0, index).filter((earlier) => earlier.tagName === block.tagName).length;
    block.id = `${name}-${block.localName}-${number}`;
  }
  for (const block of container.children) if (block.localName === "section") nameBlocks(block, block.id);
}

/**
 * @param {DocumentFragment} next
 * @param {Map<HTMLElement, DOMRect>} held
 */
export function arrange(next, held) {
  const drawnAs = new Map(findAll("[id]", next).map((element) => [element.id, element]));
  const heldIds = new Set([...held.keys()].map((block) => block.id));

  /**
   * Returns the blocks that found no place, because something held comes right after this container.
   * @param {Element} current
   * @param {ParentNode} container Its counterpart in the new view.
   * @param {boolean} isOpenEnded
   * @returns {Element[]}
   */
  function keepOrder(current, container, isOpenEnded) {
    const shown = findAll(":scope > *", current).filter((block) => held.has(block));
    const [first] = shown;
    if (!first) return [];
    const order = [...container.children];
    const run = shown.map((block) => drawnAs.get(block.id) ?? standIn(block));
    const late = shown.flatMap((block, index) => {
      const isLast = index === shown.length - 1;
      return block.localName === "section" ? keepOrder(block, /** @type {Element} */ (run[index]), isLast) : [];
    });

    const hasRoomAbove = first.previousElementSibling !== null || first.getBoundingClientRect().top <= 0;
    const firstPlace = order.findIndex((block) => heldIds.has(block.id));
    /** @param {Element} block */
    const goesAbove = (block) => {
      const sortsAbove = order.indexOf(block) < firstPlace;
      const mayStayAbove = (firstPlace < 0 || !isOpenEnded) && precedes(document.getElementById(block.id), first);
      return hasRoomAbove && (sortsAbove || mayStayAbove);
    };
    const others = order.filter((block) => !heldIds.has(block.id));
    const above = others.filter(goesAbove);
    const below = others.filter((block) => !above.includes(block));
    container.replaceChildren(...above, ...run, ...(isOpenEnded ? below : []));
    if (late.length > 0) lateSectionAfter(/** @type {Element} */ (run.at(-1))).append(...late);
    return isOpenEnded ? [] : below;
  }

  keepOrder(find("#view"), next, true);
}

/**
 * @param {Element | null} one
 * @param {Element} other
 */
function precedes(one, other) {
  return one !== null && (one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
}

/**
 * What takes the place of a held block that has gone.
 * @param {HTMLElement} block
 */
function standIn(block) {
  const element = Object.assign(document.createElement(block.localName), { id: block.id });
  if (block.localName === "section") element.className = block.className;
  else if (block.matches(".gap, .late > h2")) element.dataset.kept = "";
  else if (block.querySelector(":scope > .fork")) {
    Object.assign(element, { className: "gap left", tabIndex: -1 });
    const { sent = "", title = "" } = findAll("form.quick[data-stage^=sen]", block)[0]?.dataset ?? {};
    Object.assign(element.dataset, { sent, title });
    element.innerHTML = `<div class="gap-note"><p class="label">No longer waiting</p><p class="gap-title"><a></a></p>
      <p class="gap-outcome muted"></p><button type="button" data-close-gap></button></div>`;
  } else Object.assign(element, { className: "gap", ariaHidden: "true" });
  return element;
}

/** @param {Element} last The last held block. */
function lateSectionAfter(last) {
  if (last.matches(".late")) return last;
  const section = Object.assign(document.createElement("section"), { id: `after-${last.id}`, className: "group late" });
  const heading = { id: `${section.id}-heading`, className: "label", textContent: "Just arrived" };
  section.append(Object.assign(document.createElement("h2"), heading));
  last.after(section);
  return section;
}

/**
 * Says in each gap how its fork ended, and how many still wait, since a gap can fill the screen. The words come from
 * the page as it is now, so none outlives an erasure.
 */
export function describeGaps() {
  const waiting = Number(document.getElementById("waiting")?.textContent);
  const onward = waiting === 1 ? "1 fork waits. Go to it" : `${waiting} forks wait. Go to the next`;
  for (const gap of findAll(".gap.left")) {
    const id = gap.id.replace("card-", "");
    const snoozed = document.getElementById(`snoozed-${id}`);
    const row = snoozed ?? document.getElementById(`record-${id}`);
    const link = find(".gap-title a", gap);
    link.setAttribute("href", `/fork/${id}`);
    setText(
      link,
      row?.querySelector(".record-title")?.textContent ?? (gap.dataset.title || "See what became of this fork"),
    );
    const outcome = row?.querySelector(".record-title ~ p:not(.gist)")?.cloneNode(true).childNodes;
    const own = { allow: ["You allowed it."], deny: ["You denied it."] }[gap.dataset.sent ?? ""] ?? [];
    find(".gap-outcome", gap).replaceChildren(...(snoozed ? ["Snoozed."] : (outcome ?? own)));
    setText(find("[data-close-gap]", gap), waiting > 0 ? onward : "Close this gap");
  }
}
