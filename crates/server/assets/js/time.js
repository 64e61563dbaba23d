/** Turns each <time> into words. The server sends only instants, so that a fragment does not change as it ages. */

import { findAll, setText } from "./dom.js";
import { steadily } from "./steady.js";

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** @param {Date} instant */
function inWords(instant) {
  const ago = (Date.now() - instant.getTime()) / 1000;
  const span = Math.abs(ago);
  if (span < MINUTE) return ago > -10 ? "just now" : "in under a minute";
  if (span >= 14 * DAY) return instant.toLocaleDateString(undefined, { dateStyle: "medium" });
  let amount = `${Math.floor(span / DAY)} days`;
  if (span < HOUR) amount = `${Math.floor(span / MINUTE)} min`;
  else if (span < 2 * DAY) amount = `${Math.floor(span / HOUR)} h`;
  return ago > 0 ? `${amount} ago` : `in ${amount}`;
}

export function paintTimes() {
  for (const time of /** @type {HTMLTimeElement[]} */ (findAll("time[datetime]"))) {
    const instant = new Date(time.dateTime);
    setText(time, inWords(instant));
    time.title = instant.toLocaleString();
  }
}

// A longer time can wrap its line.
setInterval(() => steadily(paintTimes), 20_000);
