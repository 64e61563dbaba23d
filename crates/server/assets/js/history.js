/** Remembers how far the ledger had come, and raises the alarm if the desk no longer has that. */

import { find } from "./dom.js";
import { recall, remember } from "./storage.js";

/** @typedef {import("./keys.js").Head} Head */

/** @returns {Head | null} */
export function remembered() {
  return recall("head");
}

/**
 * @param {Head | null} before What was remembered when the view was asked for.
 * @param {{head: Head, seen: string | null}} view
 */
export function check(before, { head, seen }) {
  const isBroken = before !== null && seen !== before.hash;
  find("#alarm").hidden = !isBroken;
  // The old head stays in statements, so the desk refuses them until the human accepts.
  if (!isBroken && head.seq > (remembered()?.seq ?? 0)) remember("head", head);
}

export function accept() {
  remember("head", null);
}
