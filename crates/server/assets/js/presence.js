/** Tells the desk that you are here, so that your phone can wait, and that you have left, so that it need not. */

import { read } from "./api.js";
import { randomText } from "./keys.js";
import { state } from "./live.js";
import { recall } from "./storage.js";

const TOUCH_EVERY_MS = 20_000;
/** A page that opens this soon after the last one in its tab was left is the same visit. */
const SAME_VISIT_MS = 5000;

const page = randomText();
let touchedAt = Number.NEGATIVE_INFINITY;

function touched() {
  if (performance.now() - touchedAt < TOUCH_EVERY_MS || state.waiting < 0 || document.hidden) return;
  touchedAt = performance.now();
  read("/ui/touch", { page }).catch(() => {});
}

function left() {
  if (touchedAt < 0) return;
  touchedAt = Number.NEGATIVE_INFINITY;
  sessionStorage.setItem("left at", String(Date.now()));
  const headers = { "content-type": "application/json", authorization: `Bearer ${recall("sign-in")}` };
  const body = JSON.stringify({ page, has_left: true });
  fetch("/ui/touch", { method: "POST", headers, body, keepalive: true }).catch(() => {});
}

export function start() {
  for (const type of ["pointerdown", "pointermove", "keydown", "wheel"])
    addEventListener(type, touched, { passive: true });
  addEventListener("pagehide", left);
  document.addEventListener("visibilitychange", () => document.hidden && left());
  if (Date.now() - Number(sessionStorage.getItem("left at")) < SAME_VISIT_MS)
    document.addEventListener("drawn", touched, { once: true });
}
