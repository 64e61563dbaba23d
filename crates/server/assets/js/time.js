/** Turns each <time> into words. The server sends only instants, so that a fragment does not change as it ages. */

import { findAll, setText } from "./dom.js";
import { steadily } from "./steady.js";

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** @param {number} seconds */
function amountOf(seconds) {
  if (seconds < HOUR) return `${Math.floor(seconds / MINUTE)} min`;
  return seconds < 2 * DAY ? `${Math.floor(seconds / HOUR)} h` : `${Math.floor(seconds / DAY)} days`;
}

/** @param {Date} instant */
function howLong(instant) {
  const seconds = (Date.now() - instant.getTime()) / 1000;
  return seconds < MINUTE ? "<1 min" : amountOf(seconds);
}

/** @param {Date} instant */
function inWords(instant) {
  const ago = (Date.now() - instant.getTime()) / 1000;
  const span = Math.abs(ago);
  if (span < MINUTE) return ago > -10 ? "just now" : "in under a minute";
  if (span >= 14 * DAY) return instant.toLocaleDateString(undefined, { dateStyle: "medium" });
  return ago > 0 ? `${amountOf(span)} ago` : `in ${amountOf(span)}`;
}

export function paintTimes() {
  for (const time of /** @type {HTMLTimeElement[]} */ (findAll("time[datetime]"))) {
    const instant = new Date(time.dateTime);
    setText(time, "span" in time.dataset ? howLong(instant) : inWords(instant));
    time.title = instant.toLocaleString();
  }
}

// A longer time can wrap its line.
setInterval(() => steadily(paintTimes), 20_000);
